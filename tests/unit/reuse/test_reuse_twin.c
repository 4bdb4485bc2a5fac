/* The whole analysis, on streams by hand and against its twin. */
#include "twin.h"

static const struct reuse_settings usual = {64, .accesses = REUSE_BOTH};

static void assert_distances(struct kit_stream *stream, struct reuse_settings settings,
                             uint64_t cold, const uint64_t *counts, size_t count)
{
    struct outcome found = outcome_of_stream(stream, &(struct kit_setup){.settings = &settings});
    assert_int_equal(found.threads.items[0].buckets[REUSE_COLD_BUCKET], cold);
    assert_int_equal(found.distances.count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(found.distances.items[i], counts[i]);
    outcome_free(&found);
}

static void distances_count_other_lines_once(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    for (const char *line = "abcbbaCa"; *line; line++)
        kit_touch(stream, 64 * (*line | 32), 8 | (*line == 'C' ? SHAPE_STORE : 0));
    assert_distances(stream, usual, 3, (uint64_t[]){1, 2, 2}, 3);
    assert_distances(stream, (struct reuse_settings){64, .accesses = REUSE_LOADS}, 3,
                     (uint64_t[]){2, 1, 1}, 3);
    assert_distances(stream, (struct reuse_settings){64, .accesses = REUSE_STORES}, 1, NULL, 0);
    kit_destroy(stream);
}

static void rereading_a_double_is_eight_bytes_at_seven(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    kit_touch(stream, UINT64_MAX - 7, 8);
    kit_touch(stream, UINT64_MAX - 7, 8);
    assert_distances(stream, (struct reuse_settings){1, .accesses = REUSE_BOTH}, 8,
                     (uint64_t[]){[7] = 8}, 8);
    kit_destroy(stream);
}

static struct reuse_settings settings_for(uint64_t seed)
{
    static const uint64_t sizes[] = {64, 64, 1, 8, 32, 64, 4096, 128, 2 << 20, 4, 1 << 30};
    return (struct reuse_settings){sizes[seed % LENGTH_OF(sizes)],
                                   .accesses = seed % 5 < 3 ? seed % 5 : 0};
}

static void random_streams_agree(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 66; seed++) {
        struct reuse_settings settings = settings_for(seed);
        const bool is_fine = settings.line_bytes < 32;
        struct kit_stream *stream =
            kit_random(&(struct kit_recipe){.seed = seed,
                                            .without = is_fine ? KIT_LARGE_ACCESSES : 0,
                                            .length = is_fine ? 2000 : 8000,
                                            .interval = 700});
        assert_agrees_with_twin(stream, settings);
        kit_destroy(stream);
    }
}

static uint64_t pick(uint64_t *random, const int64_t *choices, size_t count)
{
    return choices[kit_below(random, count)];
}

/* Lanes that are apart, that trail one another, and that cross. */
static void make_lanes(struct kit_stream *stream, uint32_t block, uint64_t *random,
                       struct trace_lane *lanes, uint32_t count)
{
    static const int64_t strides[] = {0, 1, 4, 8, 8, 8, -8, 16, 24, -20, 64, 72, 2000, -4096};
    static const int64_t sizes[] = {1, 4, 8, 8, 16, 32};
    static const int64_t gaps[] = {0, 8, -8, 60, 200, -1000};
    for (uint32_t l = 0; l < count; l++) {
        const bool is_store = kit_below(random, 3) == 0;
        lanes[l] = (struct trace_lane){(l + 1) * (UINT64_C(1) << 24) + kit_below(random, 64),
                                       pick(random, strides, LENGTH_OF(strides)),
                                       pick(random, sizes, LENGTH_OF(sizes)) |
                                           (is_store ? SHAPE_STORE : 0),
                                       kit_site(stream, block, l + 1, is_store), l + 1};
        if (l == 0 || kit_below(random, 2))
            continue;
        const struct trace_lane *other = &lanes[kit_below(random, l)];
        lanes[l].address = other->address + pick(random, gaps, LENGTH_OF(gaps));
        if (kit_below(random, 6))
            lanes[l].stride = other->stride;
    }
}

/* A loop must come often to get a plan, which then has to hold when its arrays move. */
static struct kit_stream *repeated_loops(uint64_t seed, uint64_t line_bytes)
{
    struct kit_stream *stream = kit_create();
    const uint32_t count = 1 + kit_below(&seed, 5),
                   iterations = 8 + kit_below(&seed, line_bytes < 32 ? 20 : 70);
    const uint32_t block = kit_block(stream, 0x2000, count, 4, 0, FLOW_BRANCH);
    struct trace_lane lanes[5];
    make_lanes(stream, block, &seed, lanes, count);
    for (int turn = 0; turn < 60; turn++) {
        kit_loop(stream, block, iterations, lanes, count);
        const struct trace_lane *lane = &lanes[kit_below(&seed, count)];
        kit_touch(stream, lane->address + lane->stride * kit_below(&seed, iterations), 1);
        const uint64_t moved = kit_below(&seed, 2 * count);
        for (uint32_t l = 0; turn > 35 && l < count; l++)
            lanes[l].address += (l == moved ? 8 : 0) + (turn % 4 == 0 ? line_bytes : 0);
    }
    return stream;
}

static bool makes_a_plan(struct kit_stream *stream, struct reuse_settings settings)
{
    struct kit_run *run = kit_start(&reuse_analysis, &(struct kit_setup){.settings = &settings});
    assert_true(kit_feed(run, stream));
    const bool has_plan = ((struct reuse_state *)kit_state(run))->loops.plan_bytes > 0;
    kit_stop(run);
    return has_plan;
}

static void planned_loops_agree(void **state)
{
    (void)state;
    size_t planned = 0;
    for (uint64_t seed = 0; seed < 220; seed++) {
        struct kit_stream *stream = repeated_loops(seed, settings_for(seed).line_bytes);
        assert_agrees_with_twin(stream, settings_for(seed));
        planned += makes_a_plan(stream, settings_for(seed));
        kit_destroy(stream);
    }
    assert_true(planned > 150);
}

/* Too long for the twin; stretches, which it has checked, stand in. */
static void long_loops_agree_with_their_stretches(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 33; seed++) {
        struct kit_stream *stream = kit_create();
        uint64_t random = seed;
        const uint32_t count = 1 + seed % 6;
        const uint32_t block = kit_block(stream, 0x2000, count, 4, 0, FLOW_BRANCH);
        struct trace_lane lanes[6];
        make_lanes(stream, block, &random, lanes, count);
        for (uint32_t l = 0; l < count; l++)
            lanes[l].address += UINT64_C(1) << 40;
        struct reuse_settings settings = settings_for(seed);
        for (int turn = 0; turn < 3; turn++)
            kit_loop(stream, block,
                     LOOP_MAX_ACCESSES / count / (settings.line_bytes < 32 ? 8 : 1) - turn, lanes,
                     count);
        struct outcome found =
            outcome_of_stream(stream, &(struct kit_setup){.settings = &settings});
        struct outcome expected = outcome_of_stream(
            stream, &(struct kit_setup){.settings = &settings, .expands_loops = true});
        assert_same_outcome(&found, &expected);
        outcome_free(&found);
        outcome_free(&expected);
        kit_destroy(stream);
    }
}

static void a_snapshot_changes_nothing(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = 7, .interval = 500});
    struct kit_run *run = kit_start(&reuse_analysis, &(struct kit_setup){.has_phases = true});
    assert_true(kit_feed_until(run, stream, kit_piece_count(stream) / 2));
    kit_collect(run);
    assert_true(kit_feed(run, stream));
    struct outcome found = outcome_of_run(run), expected = outcome_of_twin(stream, usual);
    assert_same_outcome(&found, &expected);
    outcome_free(&found);
    outcome_free(&expected);
    kit_stop(run);
    kit_destroy(stream);
}

static void assert_adds_up(const struct outcome *outcome)
{
    uint64_t by_thread = 0, by_site = 0, by_distance = 0;
    ARRAY_EACH (thread, &outcome->threads) {
        by_thread += thread->touches;
        by_distance += thread->buckets[REUSE_COLD_BUCKET];
    }
    ARRAY_EACH (site, &outcome->sites)
        by_site += site->touches;
    ARRAY_EACH (count, &outcome->distances)
        by_distance += *count;
    assert_int_equal(by_site, by_thread);
    assert_int_equal(by_distance, by_thread);
}

static void what_was_measured_adds_up_when_memory_runs_out(void **state)
{
    (void)state;
    struct kit_stream *stream =
        kit_random(&(struct kit_recipe){.seed = 3, .data_bytes = 1 << 22, .interval = 500});
    size_t failures = 0;
    bool is_whole = false;
    for (size_t room = 1000; !is_whole; room += room / 3) {
        struct kit_run *run = kit_start(
            &reuse_analysis, &(struct kit_setup){.memory_limit = sizeof(struct reuse_state) + room,
                                                 .has_phases = true});
        is_whole = kit_feed(run, stream);
        failures += !is_whole;
        struct outcome found = outcome_of_run(run);
        assert_adds_up(&found);
        outcome_free(&found);
        kit_stop(run);
    }
    assert_true(failures > 10);
    kit_destroy(stream);
}

static void a_thread_gives_its_tables_back_when_it_ends(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    for (uint32_t thread = 0; thread < 200; thread++) {
        kit_thread(stream, thread);
        for (uint64_t i = 0; i < 100; i++)
            kit_touch(stream, i << 20, 8);
        kit_end_thread(stream);
    }
    struct outcome found = outcome_of_stream(stream, &(struct kit_setup){.memory_limit = 2 << 20});
    assert_int_equal(found.threads.items[199].buckets[REUSE_COLD_BUCKET], 100);
    outcome_free(&found);
    kit_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_count_other_lines_once),
        cmocka_unit_test(rereading_a_double_is_eight_bytes_at_seven),
        cmocka_unit_test(random_streams_agree),
        cmocka_unit_test(planned_loops_agree),
        cmocka_unit_test(long_loops_agree_with_their_stretches),
        cmocka_unit_test(a_snapshot_changes_nothing),
        cmocka_unit_test(what_was_measured_adds_up_when_memory_runs_out),
        cmocka_unit_test(a_thread_gives_its_tables_back_when_it_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
