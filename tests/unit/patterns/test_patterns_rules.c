/* The rules of docs/patterns.md, on streams whose results can be worked out by hand. */
#include "support.h"

#define DATA UINT64_C(0x100000000)
#define STACK UINT64_C(0x7ffc00000000)

struct trial {
    struct kit_stream *stream;
    struct kit_run *run;
    struct found found;
};

static struct trial try_with(struct kit_stream *stream, struct kit_setup setup)
{
    struct trial trial = {.stream = stream, .run = kit_start(&patterns_analysis, &setup)};
    assert_true(kit_feed(trial.run, stream));
    trial.found = collect(trial.run);
    return trial;
}

static struct trial try(struct kit_stream *stream)
{
    return try_with(stream, (struct kit_setup){0});
}

static void finish(struct trial *trial)
{
    kit_stop(trial->run);
    kit_destroy(trial->stream);
}

/* Of 8-byte loads that go round these strides, in bytes, a hundred times. */
#define CLASS_OF(...)                                                                              \
    class_of((const int64_t[]){__VA_ARGS__}, LENGTH_OF(((const int64_t[]){__VA_ARGS__})))

static enum pattern_class class_of(const int64_t *strides, size_t count)
{
    struct kit_stream *stream = kit_create();
    uint64_t address = DATA;
    for (size_t at = 0; at <= 100 * count; address += strides[at++ % count])
        kit_touch(stream, address, 8);
    struct trial trial = try(stream);
    enum pattern_class kind = trial.found.sites[0].kind;
    finish(&trial);
    return kind;
}

TEST(classes)
{
    assert_int_equal(CLASS_OF(0), PATTERN_CONSTANT);
    assert_int_equal(CLASS_OF(0, 0, 0, 0, 0, 0, 0, 0, 0, 800), PATTERN_CONSTANT);
    assert_int_equal(CLASS_OF(0, 0, 0, 0, 0, 0, 0, 0, 800), PATTERN_STRIDED);
    assert_int_equal(CLASS_OF(8), PATTERN_CONTIGUOUS);
    assert_int_equal(CLASS_OF(-8), PATTERN_CONTIGUOUS);
    assert_int_equal(CLASS_OF(1), PATTERN_CONTIGUOUS);
    assert_int_equal(CLASS_OF(0, 8), PATTERN_CONTIGUOUS);
    assert_int_equal(CLASS_OF(8, 8, 8, 4000), PATTERN_CONTIGUOUS);
    assert_int_equal(CLASS_OF(8, 8, 4000), PATTERN_IRREGULAR);
    assert_int_equal(CLASS_OF(12), PATTERN_STRIDED);
    assert_int_equal(CLASS_OF(16), PATTERN_STRIDED);
    assert_int_equal(CLASS_OF(-2000), PATTERN_STRIDED);
    assert_int_equal(CLASS_OF(INT64_C(1) << 35), PATTERN_STRIDED);
    assert_int_equal(CLASS_OF(2000, 2000, 2000, -5992), PATTERN_STRIDED);
    assert_int_equal(CLASS_OF(64, 64, 64, 64, 96, 96, 96, 96), PATTERN_STRIDED);
    assert_int_equal(CLASS_OF(64, 96), PATTERN_IRREGULAR);
}

TEST(a_column_walk_has_exact_strides)
{
    struct kit_stream *stream = kit_create();
    for (uint64_t column = 0; column < 10; column++)
        for (uint64_t row = 0; row < 20; row++)
            kit_touch(stream, DATA + 8 * (10 * row + column), 8);
    struct trial trial = try(stream);
    assert_int_equal(trial.found.stride_count, 2);
    assert_int_equal(count_in_bin(trial.found.strides, 2, 80, 80), 190);
    assert_int_equal(count_in_bin(trial.found.strides, 2, -1512, -1512), 9);
    assert_string_equal(trial.found.sites[0].first_indices, "[0,10,20,30,40,50,60,70]");
    assert_string_equal(trial.found.sites[0].last_indices, "[129,139,149,159,169,179,189,199]");
    finish(&trial);
}

static struct trial try_copies(uint32_t copies, int64_t stride, int64_t spacing)
{
    struct kit_stream *stream = kit_create();
    uint32_t block = kit_block(stream, 0x1000, 8, 4, 0, FLOW_BRANCH);
    struct trace_lane lanes[8];
    for (uint32_t at = 0; at < copies; at++)
        lanes[at] = (struct trace_lane){DATA + at * spacing, stride, 32,
                                        kit_site(stream, block, at + 1, false), at + 1};
    kit_loop(stream, block, 100, lanes, copies);
    return try(stream);
}

TEST(copies_that_leave_no_gap_are_contiguous)
{
    const struct {
        int64_t copies, stride, spacing;
        bool is_contiguous;
    } cases[] = {{4, 128, 32, true},  {4, -128, -32, true}, {2, 64, 32, true},
                 {3, 128, 32, false}, {4, 256, 64, false},  {2, 64, 1 << 20, false}};
    for (size_t at = 0; at < LENGTH_OF(cases); at++) {
        struct trial trial = try_copies(cases[at].copies, cases[at].stride, cases[at].spacing);
        assert_int_equal(trial.found.site_count, cases[at].copies);
        for (size_t site = 0; site < trial.found.site_count; site++) {
            assert_int_equal(trial.found.sites[site].is_unrolled, cases[at].is_contiguous);
            assert_int_equal(trial.found.sites[site].kind,
                             cases[at].is_contiguous ? PATTERN_CONTIGUOUS : PATTERN_STRIDED);
        }
        finish(&trial);
    }
}

static void walk(struct kit_stream *stream, uint32_t block, uint64_t address, int64_t stride,
                 uint32_t iterations)
{
    struct trace_lane lane = {address, stride, 8, kit_site(stream, block, 1, false), 1};
    kit_loop(stream, block, iterations, &lane, 1);
}

TEST(separate_loops_over_neighbouring_columns_stay_strided)
{
    struct kit_stream *stream = kit_create();
    for (uint64_t column = 0; column < 2; column++)
        walk(stream, kit_block(stream, 0x1000 + 64 * column, 4, 4, 0, FLOW_BRANCH),
             DATA + 8 * column, 16, 100);
    struct trial trial = try(stream);
    assert_int_equal(trial.found.sites[0].kind, PATTERN_STRIDED);
    assert_int_equal(trial.found.sites[1].kind, PATTERN_STRIDED);
    finish(&trial);
}

TEST(frames_are_left_out_by_their_addresses)
{
    struct kit_stream *stream = kit_create();
    uint32_t block = kit_block(stream, 0x1000, 3, 4, 0, FLOW_CALL);
    for (uint64_t depth = 0; depth < 5000; depth++) {
        uint64_t frame = STACK - 96 * depth;
        kit_access(stream, block, 1, frame, 8 | SHAPE_STORE | SHAPE_STACK);
        kit_access(stream, block, 2, frame - 24, 8 | SHAPE_STORE);
        kit_access(stream, block, 3, STACK + 4096 + 16 * depth, 8);
        kit_step(stream, block);
    }
    walk(stream, kit_block(stream, 0x2000, 2, 4, 0, FLOW_BRANCH), STACK, 64, 100);
    struct trial trial = try(stream);
    assert_int_equal(trial.found.process->stack_accesses, 10000 + 256 / 64);
    assert_int_equal(trial.found.site_count, 2);
    assert_int_equal(trial.found.sites[0].accesses, 5000);
    assert_int_equal(trial.found.sites[1].accesses, 100 - 256 / 64);
    finish(&trial);
}

TEST(threads_have_strides_of_their_own)
{
    struct kit_stream *stream = kit_create();
    for (uint64_t at = 0; at < 300; at++) {
        kit_thread(stream, at % 3);
        kit_touch(stream, DATA + (at % 3 << 20) + at / 3 * 8, 8);
    }
    struct trial trial = try(stream);
    assert_int_equal(trial.found.sites[0].kind, PATTERN_CONTIGUOUS);
    assert_int_equal(trial.found.stride_count, 1);
    assert_int_equal(count_in_bin(trial.found.strides, 1, 8, 8), 297);
    finish(&trial);
}

/* Exactly three quarters of the moves are repeats, so none may be lost. */
TEST(a_run_goes_on_after_another_thread)
{
    struct kit_stream *stream = kit_create();
    uint64_t addresses[] = {DATA, 2 * DATA};
    for (int turn = 0; turn < 6; turn++) {
        kit_thread(stream, turn % 2);
        for (int at = turn / 2 * 43; at < (turn / 2 + 1) * 43; at++) {
            kit_touch(stream, addresses[turn % 2], 8);
            addresses[turn % 2] += at % 8 < 4 ? 64 : 96;
        }
    }
    struct trial trial = try(stream);
    assert_int_equal(trial.found.sites[0].kind, PATTERN_STRIDED);
    finish(&trial);
}

/* As `rep`s, which take no time and so meet no review. */
TEST(counts_pass_32_bits)
{
    struct kit_stream *stream = kit_create();
    uint32_t block = kit_block(stream, 0x1000, 1, 2, 0, FLOW_NEXT);
    struct trace_lane lane = {DATA, 24, 8, kit_site(stream, block, 1, false), 1};
    kit_loop(stream, TRACE_NONE, 1, &lane, 1);
    struct trial trial = try(stream);
    for (uint64_t piece = 0; piece < 70000; piece++) {
        lane.address = DATA + 24 + (piece << 16) * 24;
        struct trace_loop loop = {
            .block = TRACE_NONE, .iterations = 1 << 16, .lane_count = 1, .lanes = &lane};
        assert_true(patterns_analysis.take_loop(kit_state(trial.run), &loop));
    }
    struct found found = collect(trial.run);
    assert_int_equal(found.sites[0].accesses, 1 + (UINT64_C(70000) << 16));
    assert_int_equal(count_in_bin(found.strides, found.stride_count, 24, 24), UINT64_C(70000)
                                                                                  << 16);
    assert_int_equal(found.sequences[0].length, 1 << 20);
    finish(&trial);
}

static void scatter(struct kit_stream *stream, uint32_t block, uint64_t *seed, int count,
                    packed_values *addresses)
{
    for (int at = 0; at < count; at++) {
        uint64_t address = DATA + 8 * kit_below(seed, 1 << 24);
        kit_access(stream, block, 1, address, 8);
        kit_step(stream, block);
        assert_true(!addresses || array_push(addresses, address));
    }
}

static void pass_review(struct kit_stream *stream, uint32_t idle)
{
    kit_loop(stream, idle, 1 << 20, NULL, 0);
}

/* The allowance for tapes is an eighth of the limit, and the eight lesser sites exceed it. */
TEST(a_site_that_lost_its_tape_starts_anew_near_the_top)
{
    struct kit_stream *stream = kit_create();
    uint32_t blocks[10], idle = kit_block(stream, 0x100, 16, 1, 0, FLOW_BRANCH);
    uint64_t seed = 1;
    for (int site = 0; site < 10; site++) {
        blocks[site] = kit_block(stream, 0x1000 + 16 * site, 1, 4, 0, FLOW_NEXT);
        scatter(stream, blocks[site], &seed, site < 2 ? 4000 : 3100, NULL);
    }
    /* The largest tapes go first. */
    scatter(stream, blocks[9], &seed, 500, NULL);
    packed_values late = {0};
    pass_review(stream, idle);
    scatter(stream, blocks[9], &seed, 5000, &late);
    pass_review(stream, idle);
    scatter(stream, blocks[9], &seed, 2000, &late);

    struct patterns_settings settings = {.site_limit = 1, .index_limit = 1 << 20};
    struct trial trial =
        try_with(stream, (struct kit_setup){.settings = &settings, .memory_limit = 512 << 10});
    assert_int_equal(trial.found.sites[0].accesses, 3600 + 7000);
    assert_int_equal(trial.found.sequence_count, 1);
    assert_int_equal(trial.found.sequences[0].skipped, 3600 + 4999);
    packed_values kept = addresses_of(trial.found.sequences);
    assert_int_equal(kept.count, 2001);
    assert_memory_equal(kept.items, late.items + 4999, 2001 * sizeof(uint64_t));
    array_free(&kept);
    array_free(&late);
    finish(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classes),
        cmocka_unit_test(a_column_walk_has_exact_strides),
        cmocka_unit_test(copies_that_leave_no_gap_are_contiguous),
        cmocka_unit_test(separate_loops_over_neighbouring_columns_stay_strided),
        cmocka_unit_test(frames_are_left_out_by_their_addresses),
        cmocka_unit_test(threads_have_strides_of_their_own),
        cmocka_unit_test(a_run_goes_on_after_another_thread),
        cmocka_unit_test(counts_pass_32_bits),
        cmocka_unit_test(a_site_that_lost_its_tape_starts_anew_near_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
