/* Small streams whose counts are worked out by hand. */
#include "trial.h"

/* Two sets of two ways, then four sets of four, shared. */
#define SMALL "cache-levels=256:2,1K:4"

enum { LOAD = 8, STORE = 8 | SHAPE_STORE, BYPASS = 16 | SHAPE_STORE | SHAPE_NON_TEMPORAL };

#define TOUCH_LINES(stream, shape, ...) touch_lines(stream, shape, (const int[]){__VA_ARGS__, -1})

static void touch_lines(struct kit_stream *stream, uint32_t shape, const int *lines)
{
    for (; *lines >= 0; lines++)
        kit_touch(stream, *lines * 64, shape);
}

/* Also destroys the stream. */
static struct cache_site_row totals_of(const char *options, struct kit_stream *stream)
{
    struct kit_run *run = trial_start(options, (struct kit_setup){0});
    assert_true(kit_feed(run, stream));
    struct cache_site_row totals = trial_totals(run);
    kit_stop(run);
    kit_destroy(stream);
    return totals;
}

static void the_least_recent_line_of_a_set_leaves(void **unused)
{
    (void)unused;
    struct kit_stream *stream = kit_create();
    /* 4 evicts 2, as 0 was used since; 1 is in the other set. */
    TOUCH_LINES(stream, LOAD, 0, 2, 0, 1, 4, 0, 2);
    struct cache_site_row totals = totals_of(SMALL, stream);
    assert_int_equal(totals.accesses, 7);
    assert_int_equal(totals.misses[0], 5);
    assert_int_equal(totals.misses[1], 4);
    assert_int_equal(totals.write_backs[0], 0);
}

static void a_line_is_written_back_once_for_each_dirty_stay(void **unused)
{
    (void)unused;
    struct kit_stream *stream = kit_create();
    TOUCH_LINES(stream, STORE, 0, 0);
    TOUCH_LINES(stream, LOAD, 2, 4, 0); /* 0 leaves the first level, and comes back clean */
    TOUCH_LINES(stream, STORE, 0, 0);   /* and is still dirty at the end */
    struct cache_site_row totals = totals_of(SMALL, stream);
    assert_int_equal(totals.misses[0], 4);
    assert_int_equal(totals.misses[1], 3);
    assert_int_equal(totals.write_backs[0], 2);
    assert_int_equal(totals.write_backs[1], 1);
}

static void a_non_temporal_store_removes_its_line_and_fetches_none(void **unused)
{
    (void)unused;
    struct kit_stream *stream = kit_create();
    TOUCH_LINES(stream, LOAD, 0, 2);
    TOUCH_LINES(stream, BYPASS, 0, 4, 6);
    TOUCH_LINES(stream, LOAD, 2, 0);
    struct cache_site_row totals = totals_of(SMALL, stream);
    assert_int_equal(totals.operations, 7);
    assert_int_equal(totals.accesses, 4);
    assert_int_equal(totals.misses[1], 3);
    assert_int_equal(totals.non_temporal, 3);
    assert_int_equal(totals.non_temporal_bytes, 48);
}

static void misaligned_is_more_lines_than_the_size_needs(void **unused)
{
    (void)unused;
    struct kit_stream *stream = kit_create();
    kit_touch(stream, 3, 8);    /* one line */
    kit_touch(stream, 60, 8);   /* two: misaligned */
    kit_touch(stream, 10, 100); /* two */
    kit_touch(stream, 60, 100); /* three: misaligned */
    struct cache_site_row totals = totals_of(SMALL, stream);
    assert_int_equal(totals.accesses, 8);
    assert_int_equal(totals.misaligned, 2);
}

static void threads_meet_in_the_shared_level(void **unused)
{
    (void)unused;
    struct kit_stream *stream = kit_create();
    TOUCH_LINES(stream, LOAD, 0, 1);
    kit_thread(stream, 1);
    TOUCH_LINES(stream, LOAD, 0, 0, 3); /* a remote hit in the second level */
    kit_thread(stream, 0);
    TOUCH_LINES(stream, LOAD, 0, 1); /* and one in the first */
    struct cache_site_row totals = totals_of(SMALL, stream);
    assert_int_equal(totals.misses[0], 4);
    assert_int_equal(totals.misses[1], 3);
    assert_int_equal(totals.remote_hits[0], 1);
    assert_int_equal(totals.remote_hits[1], 1);
}

/* The lanes stay in one set. Two of them fit its ways, and three miss every time. */
static void a_loop_that_repeats_its_lines_hits_only_if_they_fit(void **unused)
{
    (void)unused;
    for (uint32_t count = 2; count <= 3; count++) {
        struct kit_stream *stream = kit_create();
        uint32_t block = kit_block(stream, 0x1000, 1, 4, 0, FLOW_BRANCH);
        struct trace_lane lanes[3];
        for (uint32_t l = 0; l < count; l++)
            lanes[l] = (struct trace_lane){l * 4096, 8, LOAD, kit_site(stream, block, 1, false), 1};
        kit_loop(stream, block, 80, lanes, count);
        assert_int_equal(totals_of(SMALL, stream).misses[0], count == 2 ? 2 * 10 : 3 * 80);
    }
}

static void counts_pass_32_bits(void **unused)
{
    (void)unused;
    struct kit_stream *stream = kit_create();
    uint32_t block = kit_block(stream, 0x1000, 1, 4, 0, FLOW_BRANCH);
    struct trace_lane lane = {60, 0, LOAD, kit_site(stream, block, 1, false), 1};
    for (int i = 0; i <= 1 << 16; i++)
        kit_loop(stream, block, 1 << 16, &lane, 1);
    struct cache_site_row totals = totals_of(SMALL, stream);
    assert_int_equal(totals.misaligned, 0x100010000);
    assert_int_equal(totals.accesses, 0x200020000);
    assert_int_equal(totals.misses[0], 2);
}

static void an_ended_thread_gives_its_levels_back(void **unused)
{
    (void)unused;
    struct kit_stream *stream = kit_create();
    for (uint32_t thread = 1; thread <= 500; thread++) {
        kit_thread(stream, thread);
        TOUCH_LINES(stream, LOAD, 0);
        kit_end_thread(stream);
    }
    struct kit_run *run =
        trial_start("cache-levels=32K,1M,2M", (struct kit_setup){.memory_limit = 1 << 20});
    assert_true(kit_feed(run, stream));
    assert_int_equal(trial_totals(run).remote_hits[2], 499);
    kit_stop(run);
    kit_destroy(stream);
}

static void run_short_of_memory(const char *options)
{
    struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = 4, .interval = 500});
    unsigned cut_runs = 0;
    for (size_t limit = 1000, is_whole = false; !is_whole; limit += limit / 8) {
        struct kit_run *run = trial_start(options, (struct kit_setup){.memory_limit = limit});
        is_whole = kit_feed(run, stream);
        struct cache_site_row totals = trial_totals(run);
        assert_true(totals.misses[1] <= totals.misses[0] && totals.misses[0] <= totals.accesses);
        cut_runs += !is_whole && totals.misses[0];
        kit_stop(run);
    }
    assert_true(cut_runs > 0);
    kit_destroy(stream);
}

static void what_was_counted_survives_a_lack_of_memory(void **unused)
{
    (void)unused;
    run_short_of_memory(SMALL "|sweep-set-bits=8");
    run_short_of_memory(SMALL "|sweep-set-bits=3|sweep-ways=all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_recent_line_of_a_set_leaves),
        cmocka_unit_test(a_line_is_written_back_once_for_each_dirty_stay),
        cmocka_unit_test(a_non_temporal_store_removes_its_line_and_fetches_none),
        cmocka_unit_test(misaligned_is_more_lines_than_the_size_needs),
        cmocka_unit_test(threads_meet_in_the_shared_level),
        cmocka_unit_test(a_loop_that_repeats_its_lines_hits_only_if_they_fit),
        cmocka_unit_test(counts_pass_32_bits),
        cmocka_unit_test(an_ended_thread_gives_its_levels_back),
        cmocka_unit_test(what_was_counted_survives_a_lack_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
