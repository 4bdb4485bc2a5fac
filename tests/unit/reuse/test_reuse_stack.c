/* The stack and the counts at sizes that a list cannot check: many lines, sparse ones, and counts
 * past 2^32. */
#include "twin.h"

/* The textbook method: a Fenwick tree over time, with a one at each line's last touch. */
struct fenwick {
    uint32_t *tree, *last_times;
    uint32_t time, length;
};

static void add_at(struct fenwick *fenwick, uint32_t time, int32_t change)
{
    for (; time <= fenwick->length; time += time & -time)
        fenwick->tree[time] += change;
}

static uint32_t sum_to(const struct fenwick *fenwick, uint32_t time)
{
    uint32_t sum = 0;
    for (; time; time &= time - 1)
        sum += fenwick->tree[time];
    return sum;
}

static uint32_t distance_of(struct fenwick *fenwick, uint32_t item)
{
    uint32_t last = fenwick->last_times[item], distance = REUSE_COLD;
    if (last) {
        distance = sum_to(fenwick, fenwick->time) - sum_to(fenwick, last);
        add_at(fenwick, last, -1);
    }
    fenwick->last_times[item] = ++fenwick->time;
    add_at(fenwick, fenwick->time, 1);
    return distance;
}

struct trial {
    uint32_t items, touches;
    uint64_t spacing; /* of the items' lines */
};

struct rig {
    struct budget budget;
    struct reuse_stack *stack;
    uint64_t lines[REUSE_BATCH];
    uint32_t indices[REUSE_BATCH]; /* in place of sites */
    struct reuses reuses;
};

static struct rig *make_rig(bool is_tuned)
{
    struct rig *rig = aligned_alloc(_Alignof(struct rig), sizeof *rig);
    assert_non_null(rig);
    rig->budget = (struct budget){.limit = SIZE_MAX};
    for (size_t i = 0; i < REUSE_BATCH; i++)
        rig->indices[i] = i;
    rig->stack = reuse_stack_create(&rig->budget, is_tuned && reuse_can_tune());
    return rig;
}

static void free_rig(struct rig *rig)
{
    reuse_stack_destroy(rig->stack);
    assert_int_equal(rig->budget.used, 0);
    free(rig);
}

static void touch_lines(struct rig *rig, size_t count)
{
    assert_true(reuse_stack_touch(
        rig->stack, &(struct touches){count, rig->lines, rig->indices, NULL}, &rig->reuses));
    assert_int_equal(rig->reuses.near.count + rig->reuses.far.count, count);
}

static void assert_distances(const struct reuse_list *list, const uint32_t *expected)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->distances[i] != expected[list->sites[i]])
            fail_msg("the distance is %u, not %u", list->distances[i], expected[list->sites[i]]);
}

/* Ranges of every size make distances of every size, and a sweep makes runs of stamps. */
static void compare_with_fenwick(struct trial trial, bool is_tuned)
{
    struct fenwick fenwick = {calloc(trial.touches + 1, 4), calloc(trial.items, 4), 0,
                              trial.touches};
    struct rig *rig = make_rig(is_tuned);
    uint64_t random = trial.items, swept = 0;
    while (fenwick.time + REUSE_BATCH <= trial.touches) {
        uint32_t expected[REUSE_BATCH], count = 1 + kit_below(&random, REUSE_BATCH);
        uint32_t range = kit_below(&random, 2)
                             ? trial.items
                             : 1 + (trial.items - 1) / (1 << kit_below(&random, 20));
        const bool sweeps = kit_below(&random, 3) == 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t item = sweeps ? swept++ % trial.items : kit_below(&random, range);
            rig->lines[i] = UINT64_MAX - item * trial.spacing;
            expected[i] = distance_of(&fenwick, item);
        }
        touch_lines(rig, count);
        assert_distances(&rig->reuses.near, expected);
        assert_distances(&rig->reuses.far, expected);
    }
    free_rig(rig);
    free(fenwick.tree);
    free(fenwick.last_times);
}

static void distances_agree_across_renumbering(void **state)
{
    (void)state;
    for (int is_tuned = 0; is_tuned < 2; is_tuned++) {
        compare_with_fenwick((struct trial){300, 200000, 1}, is_tuned);
        compare_with_fenwick((struct trial){20000, 600000, 1}, is_tuned);
    }
}

static void strays_agree(void **state)
{
    (void)state;
    compare_with_fenwick((struct trial){50000, 300000, UINT64_C(0x123456789abcd)}, true);
    /* These are strays at first, and move into leaves as those fill. */
    compare_with_fenwick((struct trial){1200000, 3000000, 2}, true);
}

static void memory_is_under_24_bytes_a_line_however_they_lie(void **state)
{
    (void)state;
    const uint64_t spacings[] = {1, 4, 5, 64, UINT64_C(1) << 32}, lines = 1 << 20;
    for (size_t s = 0; s < LENGTH_OF(spacings); s++) {
        struct rig *rig = make_rig(true);
        rig->budget.limit = 24 * lines + (12 << 20);
        for (uint64_t line = 0; line < lines;) {
            for (size_t i = 0; i < REUSE_BATCH; i++)
                rig->lines[i] = line++ * spacings[s];
            touch_lines(rig, REUSE_BATCH);
        }
        assert_int_equal(reuse_stack_lines(rig->stack), lines);
        free_rig(rig);
    }
}

static void memory_does_not_grow_with_the_run(void **state)
{
    (void)state;
    struct rig *rig = make_rig(true);
    for (size_t i = 0; i < REUSE_BATCH; i++)
        rig->lines[i] = i;
    for (int turn = 0; turn < 500; turn++) {
        touch_lines(rig, REUSE_BATCH);
        if (turn == 50)
            rig->budget.limit = rig->budget.used;
    }
    assert_int_equal(rig->reuses.far.distances[0], REUSE_BATCH - 1);
    free_rig(rig);
}

static void counts_pass_32_bits(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    kit_touch(stream, 0, 8);
    struct kit_run *run = kit_start(&reuse_analysis, &(struct kit_setup){0});
    assert_true(kit_feed(run, stream));
    struct reuse_shared *shared = &((struct reuse_state *)kit_state(run))->shared;
    shared->reuses = (struct reuses){{{3}, {0}, 1}, {{5000}, {0}, 1}};
    for (int turn = 0; turn < 6; turn++) {
        assert_true(reuse_counts_add(&shared->counts, 0, 3, INT32_MAX));
        assert_true(reuse_counts_add(&shared->counts, 0, 5000, INT32_MAX));
        assert_true(reuse_counts_add_all(&shared->counts, &shared->reuses, 5001, 1));
    }
    struct outcome found = outcome_of_run(run);
    const uint64_t each = UINT64_C(3) << 32;
    assert_int_equal(found.distances.items[3], each);
    assert_int_equal(found.distances.items[5000], each);
    assert_int_equal(found.sites.items[0].buckets[2], each);
    assert_int_equal(found.sites.items[0].buckets[13], each);
    assert_int_equal(found.threads.items[0].touches, 2 * each + 1);
    outcome_free(&found);
    kit_stop(run);
    kit_destroy(stream);
}

/* Distances this large are rounded as floats. */
static void buckets_are_exact_at_their_edges(void **state)
{
    (void)state;
    struct rig *rig = make_rig(true);
    struct reuse_counts counts = {0};
    reuse_counts_init(&counts, &rig->budget, reuse_can_tune());
    struct reuse_list *far = &rig->reuses.far;
    rig->reuses = (struct reuses){0};
    for (unsigned bits = 1; bits <= 26; bits++) {
        far->distances[far->count++] = 1u << (bits - 1);
        far->distances[far->count++] = (1u << bits) - 1;
    }
    assert_true(reuse_counts_grow(&counts, 1) &&
                reuse_counts_add_all(&counts, &rig->reuses, 1 << 26, 1));
    for (unsigned bucket = 0; bucket < REUSE_BUCKETS; bucket++)
        assert_int_equal(counts.totals.buckets[bucket], bucket >= 1 && bucket <= 26 ? 2 : 0);
    reuse_counts_free(&counts);
    free_rig(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_agree_across_renumbering),
        cmocka_unit_test(strays_agree),
        cmocka_unit_test(memory_is_under_24_bytes_a_line_however_they_lie),
        cmocka_unit_test(memory_does_not_grow_with_the_run),
        cmocka_unit_test(counts_pass_32_bits),
        cmocka_unit_test(buckets_are_exact_at_their_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
