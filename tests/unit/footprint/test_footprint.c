#include "../base/support.h"
#include "analysis/footprint/byte_counts.h"
#include "analysis/footprint/footprint.h"
#include "base/intern.h"
#include "kit/kit.h"
#include "profile/packed.h"
#include "profile/tables_footprint.h"

typedef ARRAY(uint64_t) numbers;

/* The twin: a count for each byte, and a set of the pairs of function and byte. */
struct twin {
    struct intern bytes, pairs;
    numbers counts, function_bytes;
};

static void count_byte(struct twin *twin, uint32_t function, uint64_t address)
{
    size_t byte = intern_add(&twin->bytes, &address, sizeof address);
    if (byte == twin->counts.count)
        assert_true(array_push(&twin->counts, 0));
    twin->counts.items[byte]++;
    uint64_t pair[] = {function, address}, known = intern_count(&twin->pairs);
    twin->function_bytes.items[function] +=
        (size_t)intern_add(&twin->pairs, pair, sizeof pair) == known;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Pairs of a count and the bytes that have it. */
static packed_values groups_of(struct kit_run *run)
{
    const struct footprint *row = kit_only_row(run, &footprints_table);
    packed_values values = {0};
    struct error error;
    assert_int_equal(packed_unpack(row->byte_groups, UINT32_MAX, &values, &error), 0);
    for (size_t i = 2; i < values.count; i += 2)
        values.items[i] += values.items[i - 2];
    return values;
}

static void check_groups(struct kit_run *run, numbers *counts)
{
    packed_values groups = groups_of(run);
    array_sort(counts, compare_numbers);
    size_t at = 0;
    for (size_t i = 0; i < groups.count; i += 2) {
        size_t first = at;
        while (at < counts->count && counts->items[at] == groups.items[i])
            at++;
        assert_int_equal(groups.items[i + 1], at - first);
    }
    assert_int_equal(at, counts->count);
    const struct footprint *row = kit_only_row(run, &footprints_table);
    assert_int_equal(row->unique_bytes, counts->count);
    array_free(&groups);
}

static void assert_equals_twin(struct kit_run *run, struct kit_stream *stream, size_t end)
{
    const struct trace_instruction *instructions = kit_code(stream)->instructions;
    struct twin twin = {0};
    assert_non_null(array_extend(&twin.function_bytes, kit_sizes(stream).functions));
    ARRAY_EACH (item, kit_items(stream))
        for (uint32_t i = 0; item->kind == ITEM_ACCESS && i < shape_size(item->shape); i++)
            if (item->piece < end && kit_byte_is_active(item, i))
                count_byte(&twin, instructions[item->instruction].function, item->address + i);
    kit_collect(run);
    check_groups(run, &twin.counts);
    size_t count, pairs = 0;
    const struct footprint_function *rows = kit_rows(run, &footprint_functions_table, &count);
    for (size_t i = 0; i < count; pairs += rows[i++].unique_bytes)
        assert_int_equal(rows[i].unique_bytes,
                         twin.function_bytes.items[instructions[rows[i].instruction].function]);
    assert_int_equal(pairs, intern_count(&twin.pairs));
    intern_free(&twin.bytes);
    intern_free(&twin.pairs);
    array_free(&twin.counts);
    array_free(&twin.function_bytes);
}

/* With a snapshot half way. In some runs, sheets are shared as often as can be. */
static void compare(struct kit_stream *stream, uint64_t seed)
{
    struct kit_run *run =
        kit_start(&footprint_analysis, &(struct kit_setup){.common.avoids_tuning = seed % 2,
                                                           .expands_loops = seed % 7 == 0});
    struct byte_counts *counts = kit_state(run); /* the state's first field */
    size_t pieces = kit_piece_count(stream);
    for (size_t end = 1; end <= pieces; end++) {
        if (seed % 3 == 0 && end % 4 == 0)
            counts->share_at = 0;
        assert_true(kit_feed_until(run, stream, end));
        if (end == pieces || (end == pieces / 2 && seed % 5 == 0))
            assert_equals_twin(run, stream, end);
    }
    kit_stop(run);
    kit_destroy(stream);
}

TEST(random_streams_equal_the_twin)
{
    for (uint64_t seed = 1; seed <= 42; seed++)
        compare(kit_random(&(struct kit_recipe){.seed = seed,
                                                .length = seed % 8 ? 5000 : 1000,
                                                .without = seed % 8 ? KIT_LARGE_ACCESSES : 0}),
                seed);
}

/* The same few loops come again and again, in two functions and on pages that look alike. */
static struct kit_stream *repeating_stream(uint64_t seed)
{
    static const int64_t strides[] = {0, 1, 3, 8, -8, 16, 24, -24, 200, 4096, -4100};
    struct kit_stream *stream = kit_create();
    uint32_t blocks[] = {kit_block(stream, 0x1000, 4, 4, 0, FLOW_BRANCH),
                         kit_block(stream, 0x2000, 4, 4, 1, FLOW_BRANCH)};
    const uint64_t first_seed = seed;
    for (int i = 0; i < 400; i++) {
        uint64_t kind = kit_below(&seed, 2) ? 0 : kit_below(&seed, 12);
        uint64_t of_kind = first_seed * 12 + kind;
        uint32_t block = blocks[kit_below(&seed, 8) == 0], size = 1 << kit_below(&of_kind, 5);
        uint64_t address = (1 << 20) + kit_below(&of_kind, 4096) + (kind ? i % 3 * 8192 : 0);
        int64_t stride = strides[kit_below(&of_kind, LENGTH_OF(strides))];
        struct trace_lane lanes[3];
        for (uint32_t l = 0; l < LENGTH_OF(lanes); l++)
            lanes[l] = (struct trace_lane){address + (l + kind) % 3 * size * (1 + kind / 8), stride,
                                           size, kit_site(stream, block, l + 1, false), l + 1};
        kit_loop(stream, block, stride ? 20 : 150, lanes, LENGTH_OF(lanes));
    }
    return stream;
}

TEST(repeated_and_joined_lanes_equal_the_twin)
{
    for (uint64_t seed = 1; seed <= 12; seed++)
        compare(repeating_stream(seed), seed);
}

TEST(functions_that_share_a_hint_are_kept_apart)
{
    for (uint64_t seed = 1; seed <= 2; seed++) {
        struct kit_stream *stream = kit_create();
        for (uint32_t function = 0; function <= SHEET_HINTS; function++)
            kit_block(stream, 0x1000 + function * 16, 1, 4, function, FLOW_NEXT);
        for (uint32_t i = 0; i < 900; i++) {
            uint32_t block = i / 300 % 2 * SHEET_HINTS;
            kit_access(stream, block, 1, (1 << 20) + i * 4, 4);
            kit_step(stream, block);
        }
        compare(stream, seed);
    }
}

/* `passes` times over `pieces` loops of 2^16 accesses. */
static struct kit_run *sweep(int passes, int pieces, int64_t stride, uint32_t size, size_t limit)
{
    struct kit_stream *stream = kit_create();
    uint32_t block = kit_block(stream, 0x1000, 1, 4, 0, FLOW_BRANCH);
    struct trace_lane lane = {0, stride, size, kit_site(stream, block, 1, false), 1};
    for (int i = 0; i < passes * pieces; i++) {
        lane.address = (UINT64_C(1) << 40) + i % pieces * stride * (1 << 16);
        kit_loop(stream, block, 1 << 16, &lane, 1);
    }
    struct kit_run *run =
        kit_start(&footprint_analysis, &(struct kit_setup){.memory_limit = limit});
    assert_true(kit_feed(run, stream));
    kit_collect(run);
    kit_destroy(stream);
    return run;
}

static void assert_one_group(struct kit_run *run, uint64_t accesses, uint64_t bytes)
{
    packed_values groups = groups_of(run);
    assert_int_equal(groups.count, 2);
    assert_int_equal(groups.items[0], accesses);
    assert_int_equal(groups.items[1], bytes);
    array_free(&groups);
    kit_stop(run);
}

TEST(a_count_passes_2_to_the_32)
{
    assert_one_group(sweep(70000, 1, 0, 8, 0), UINT64_C(70000) << 16, 8);
}

TEST(five_gigabytes_take_little_memory)
{
    assert_one_group(sweep(1, 1280, 64, 64, 64 << 20), 1, UINT64_C(5) << 30);
}

TEST(pages_that_look_alike_share_their_counters)
{
    assert_one_group(sweep(2, 3, 1024, 1, 64 << 20), 2, 3 << 16);
}

TEST(pages_that_are_touched_in_one_place_take_little_memory)
{
    assert_one_group(sweep(3, 4, 4096 + 24, 1, 12 << 20), 3, 4 << 16);
}

TEST(running_out_of_memory_at_any_point_leaves_a_sound_state)
{
    struct kit_stream *stream = repeating_stream(1);
    size_t failures = 0;
    for (bool is_whole = false; !is_whole; failures += !is_whole) {
        struct kit_run *run = kit_start(
            &footprint_analysis, &(struct kit_setup){.memory_limit = 60000 + 8000 * failures});
        is_whole = kit_feed(run, stream);
        kit_collect(run);
        is_whole &= !kit_has_note(run, "memory ran out");
        if (is_whole)
            assert_equals_twin(run, stream, SIZE_MAX);
        kit_stop(run);
    }
    assert_true(failures > 20);
    kit_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams_equal_the_twin),
        cmocka_unit_test(repeated_and_joined_lanes_equal_the_twin),
        cmocka_unit_test(functions_that_share_a_hint_are_kept_apart),
        cmocka_unit_test(a_count_passes_2_to_the_32),
        cmocka_unit_test(five_gigabytes_take_little_memory),
        cmocka_unit_test(pages_that_look_alike_share_their_counters),
        cmocka_unit_test(pages_that_are_touched_in_one_place_take_little_memory),
        cmocka_unit_test(running_out_of_memory_at_any_point_leaves_a_sound_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
