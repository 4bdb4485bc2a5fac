#include "../base/support.h"
#include "analysis/working_set/working_set.h"
#include "twin.h"

#define PICK(state, ...)                                                                           \
    (((const uint64_t[]){                                                                          \
        __VA_ARGS__})[kit_below(state, LENGTH_OF(((const uint64_t[]){__VA_ARGS__})))])

static struct working_set_settings random_settings(uint64_t *random, uint64_t end_time)
{
    struct working_set_settings settings = {
        .every = PICK(random, 1, 7, 50, 64, 333, 1000, 100000),
        .page_bytes = PICK(random, 16, 64, 256, 4096, 4096, 1 << 21),
        .peaks = {PICK(random, 2, 5, 30), PICK(random, 1, 5) / 4.0, 0.25},
        .most_samples = PICK(random, 2, 37, 1000000, 1000000),
        .stack_time_count = 3,
    };
    if (settings.every == 1)
        settings.page_bytes = 1 << 14;
    uint64_t every = settings.every;
    settings.tau = PICK(random, every, every, 1, every / 3 + 1, every + 1, 3 * every, 5 * every / 2,
                        40 * every + 3, WORKING_SET_MOST_TIME);
    uint64_t span = end_time < 1500 ? end_time : 1500;
    for (uint64_t i = 0; i < settings.stack_time_count; i++)
        settings.stack_times[i] = end_time - span + i * span / 3 + 1 + kit_below(random, span / 3);
    return settings;
}

/* Half way too, as for a snapshot. Returns the number of peaks. */
static size_t compare(struct kit_stream *stream, const struct working_set_settings *settings,
                      uint64_t seed)
{
    struct kit_run *run =
        kit_start(&working_set_analysis, &(struct kit_setup){.settings = settings,
                                                             .common.avoids_tuning = seed % 2,
                                                             .expands_loops = seed % 7 == 0,
                                                             .has_phases = true});
    size_t pieces = kit_piece_count(stream);
    if (seed % 3 == 0) {
        assert_true(kit_feed_until(run, stream, pieces / 2));
        assert_equals_twin(run, stream, pieces / 2, settings);
    }
    assert_true(kit_feed(run, stream));
    size_t peaks = assert_equals_twin(run, stream, pieces, settings);
    kit_stop(run);
    kit_destroy(stream);
    return peaks;
}

TEST(random_streams_equal_the_twin)
{
    size_t peaks = 0;
    for (uint64_t seed = 1; seed <= 120; seed++) {
        uint64_t random = seed;
        struct kit_stream *stream = kit_random(&(struct kit_recipe){
            .seed = seed,
            .length = 6000,
            .interval = PICK(&random, 0, 20, 500),
            .without = seed % 4 ? KIT_LARGE_ACCESSES : 0,
        });
        struct working_set_settings settings = random_settings(&random, kit_time(stream));
        if (seed % 4 == 0 && settings.page_bytes < 256)
            settings.page_bytes = 256;
        peaks += compare(stream, &settings, seed);
    }
    assert_true(peaks > 1000);
}

enum { AREA = 1 << 20, AREA_BYTES = 80 << 10 };

static void add_random_loop(struct kit_stream *stream, uint32_t block, uint64_t *random)
{
    struct trace_lane lanes[3];
    for (uint32_t l = 0; l < LENGTH_OF(lanes); l++)
        lanes[l] = (struct trace_lane){
            AREA + kit_below(random, AREA_BYTES / 8) * 8 + PICK(random, 0, 0, 3),
            (int64_t)PICK(random, 0, 8, -8, 24, 200, -2000, 4096, 5000), PICK(random, 8, 8, 32),
            kit_site(stream, block, l + 2, false), l + 2};
    kit_loop(stream, block, 1 + kit_below(random, 40), lanes, LENGTH_OF(lanes));
}

/* Code lies among the data, so it is unmapped too. */
static struct kit_stream *stream_with_unmapping(uint64_t *random)
{
    struct kit_stream *stream = kit_create();
    uint32_t block = kit_block(stream, AREA + 8180, 5, 7, 0, FLOW_BRANCH), threads = 1;
    for (int i = 0; i < 600; i++) {
        uint64_t choice = kit_below(random, 40), address = AREA + kit_below(random, AREA_BYTES);
        if (choice < 4) {
            kit_notice(stream,
                       (struct trace_notice){address & -PICK(random, 1, 4096, 4096, 1 << 21),
                                             PICK(random, 100, 4096, 40960, UINT64_MAX),
                                             .kind = choice ? NOTICE_UNMAP : NOTICE_MAP});
        } else if (choice == 4 && i > 200) {
            uint32_t thread = kit_below(random, threads + (threads < 4));
            threads += thread == threads;
            kit_thread(stream, thread);
        } else if (choice == 5) {
            kit_interval(stream, (int32_t)kit_below(random, 4) - 1);
        } else if (choice == 6) {
            add_random_loop(stream, block, random);
        } else if (choice == 7) {
            kit_cut(stream);
        } else {
            kit_access(stream, block, 1 + choice % 5, address, 8);
            kit_step(stream, block);
        }
    }
    return stream;
}

TEST(streams_that_unmap_memory_equal_the_twin)
{
    for (uint64_t seed = 1; seed <= 80; seed++) {
        uint64_t random = seed;
        struct kit_stream *stream = stream_with_unmapping(&random);
        struct working_set_settings settings = random_settings(&random, kit_time(stream));
        if (seed % 10 == 0 && settings.every > 300)
            settings.page_bytes = 1;
        compare(stream, &settings, seed);
    }
}

TEST(running_out_of_memory_at_any_point_leaves_a_sound_state)
{
    uint64_t random = 1;
    struct kit_stream *stream = stream_with_unmapping(&random);
    struct working_set_settings settings = {5, 900, 64, {3, 1, 0.25}, .most_samples = 100};
    size_t failures = 0;
    for (size_t limit = 20000;; limit += 2000, failures++) {
        struct kit_run *run = kit_start(
            &working_set_analysis,
            &(struct kit_setup){.settings = &settings, .memory_limit = limit, .has_phases = true});
        bool is_whole = kit_feed(run, stream);
        kit_collect(run);
        if (is_whole)
            assert_equals_twin(run, stream, SIZE_MAX, &settings);
        kit_stop(run);
        if (is_whole)
            break;
    }
    assert_true(failures > 50);
    kit_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams_equal_the_twin),
        cmocka_unit_test(streams_that_unmap_memory_equal_the_twin),
        cmocka_unit_test(running_out_of_memory_at_any_point_leaves_a_sound_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
