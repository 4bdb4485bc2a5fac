/* --sample against the exact analysis. */
#include <math.h>

#include "twin.h"

static void a_short_run_is_exact(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 5; seed++) {
        struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = seed, .interval = 900});
        struct outcome expected =
            outcome_of_stream(stream, &(struct kit_setup){.has_phases = true});
        struct outcome found = outcome_of_stream(
            stream, &(struct kit_setup){.common.samples = true, .has_phases = true});
        assert_same_outcome(&found, &expected);
        outcome_free(&found);
        outcome_free(&expected);
        kit_destroy(stream);
    }
}

/* A hot line of stack, a column that is walked often, and a sweep over 8 MiB: 12 million touches.
 */
static struct kit_stream *mixed_stream(void)
{
    struct kit_stream *stream = kit_create();
    const uint32_t block = kit_block(stream, 0x2000, 2, 4, 0, FLOW_BRANCH);
    struct trace_lane lanes[] = {{0x7ffd0000, 0, 8, kit_site(stream, block, 1, false), 1},
                                 {0, 0, 8, kit_site(stream, block, 2, false), 2}};
    for (uint64_t turn = 0; turn < 1200; turn++) {
        lanes[1].address = 0x10000000 + turn % 256 * 32768;
        lanes[1].stride = 8;
        kit_loop(stream, block, 4096, lanes, 2);
        lanes[1].address = 0x20000000;
        lanes[1].stride = 2000;
        kit_loop(stream, block, 900, lanes, 2);
    }
    return stream;
}

static void assert_close(const struct reuse_totals *found, const struct reuse_totals *expected)
{
    assert_int_equal(found->touches, expected->touches);
    for (unsigned size = 0; size < 20; size++) {
        double error = (double)reuse_misses(found->buckets, size) -
                       (double)reuse_misses(expected->buckets, size);
        assert_true(fabs(error) / expected->touches < (size < 9 ? 0.03 : 0.005));
    }
    assert_in_range(found->buckets[REUSE_COLD_BUCKET],
                    expected->buckets[REUSE_COLD_BUCKET] * 99 / 100,
                    expected->buckets[REUSE_COLD_BUCKET] * 101 / 100);
}

static void a_long_run_is_close(void **state)
{
    (void)state;
    struct kit_stream *stream = mixed_stream();
    struct outcome exact = outcome_of_stream(stream, &(struct kit_setup){0});
    struct outcome tuned = outcome_of_stream(stream, &(struct kit_setup){.common.samples = true});
    struct outcome portable = outcome_of_stream(
        stream, &(struct kit_setup){.common = {.samples = true, .avoids_tuning = true}});
    struct outcome expanded = outcome_of_stream(
        stream, &(struct kit_setup){.common.samples = true, .expands_loops = true});
    assert_same_outcome(&portable, &tuned);
    assert_memory_not_equal(tuned.threads.items, exact.threads.items, sizeof *exact.threads.items);
    assert_close(tuned.threads.items, exact.threads.items);
    assert_close(expanded.threads.items, exact.threads.items);
    outcome_free(&exact);
    outcome_free(&tuned);
    outcome_free(&portable);
    outcome_free(&expanded);
    kit_destroy(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_run_is_exact),
        cmocka_unit_test(a_long_run_is_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
