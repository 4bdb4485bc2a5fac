/* The sweep against one list of all lines, searched from its most recent end on every touch. */
#include <string.h>

#include "twin.h"

enum { SET_BITS = 6, WAYS = 5, LINE_BYTES = 32 };
#define OPTIONS "sweep-set-bits=6|sweep-ways=5|cache-line-bytes=32"

struct entry {
    uint64_t line;
    uint32_t thread;
};

typedef ARRAY(struct entry) entry_list;

struct expectation {
    struct cache_sweep_row sums;
    struct cache_depth_row depths[SET_BITS][WAYS + 1]; /* depth 0 takes the deeper ones */
};

/* False for a first touch. Otherwise gives the depths and the entry as it was. */
static bool touch(entry_list *list, struct entry *entry, unsigned depths[SET_BITS])
{
    struct entry touched = *entry;
    size_t at = list->count;
    memset(depths, 0, SET_BITS * sizeof *depths);
    bool is_found = false;
    while (at > 0 && !is_found) {
        *entry = list->items[--at];
        is_found = entry->line == touched.line;
        for (unsigned bits = 0; bits < SET_BITS; bits++)
            depths[bits] += entry->line % (1U << bits) == touched.line % (1U << bits);
    }
    if (is_found)
        memmove(list->items + at, list->items + at + 1, (--list->count - at) * sizeof *entry);
    assert_true(array_push(list, touched));
    return is_found;
}

static void expect_touch(struct expectation *expected, entry_list *own, entry_list *shared,
                         struct entry touched)
{
    unsigned own_depths[SET_BITS], depths[SET_BITS];
    struct entry own_entry = touched, entry = touched;
    bool is_own = touch(own, &own_entry, own_depths), is_known = touch(shared, &entry, depths);
    expected->sums.accesses++;
    expected->sums.private_cold += !is_own;
    expected->sums.shared_cold += !is_known;
    for (unsigned bits = 0; bits < SET_BITS; bits++) {
        struct cache_depth_row *rows = expected->depths[bits];
        rows[own_depths[bits] <= WAYS ? own_depths[bits] : 0].private_hits += is_own;
        struct cache_depth_row *row = &rows[depths[bits] <= WAYS ? depths[bits] : 0];
        row->shared_hits += is_known;
        row->remote_hits += is_known && entry.thread != touched.thread;
    }
}

static void expect(struct expectation *expected, struct kit_stream *stream)
{
    entry_list lists[TWIN_THREADS + 1] = {0};
    twin_line_list lines = {0};
    ARRAY_EACH (item, kit_items(stream)) {
        if (item->kind != ITEM_ACCESS)
            continue;
        twin_lines_of(item, LINE_BYTES, &lines);
        ARRAY_EACH (line, &lines)
            expect_touch(expected, &lists[item->thread], &lists[TWIN_THREADS],
                         (struct entry){*line, item->thread});
    }
    for (size_t i = 0; i < LENGTH_OF(lists); i++)
        array_free(&lists[i]);
    array_free(&lines);
}

static void assert_as_expected(struct kit_run *run, const struct expectation *expected)
{
    const struct cache_sweep_row *sums = kit_only_row(run, &cache_sweeps_table);
    assert_int_equal(sums->accesses, expected->sums.accesses);
    assert_int_equal(sums->private_cold, expected->sums.private_cold);
    assert_int_equal(sums->shared_cold, expected->sums.shared_cold);
    struct cache_depth_row found[SET_BITS][WAYS + 1] = {0};
    size_t count;
    for (const struct cache_depth_row *row = kit_rows(run, &cache_depths_table, &count); count--;
         row++)
        found[row->set_bits][row->depth] = *row;
    for (unsigned bits = 0; bits < SET_BITS; bits++)
        for (unsigned depth = 1; depth <= WAYS; depth++)
            assert_memory_equal(&found[bits][depth].private_hits,
                                &expected->depths[bits][depth].private_hits, 3 * sizeof(uint64_t));
}

static void random_streams(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < 30; seed++) {
        struct kit_stream *stream = kit_random(
            &(struct kit_recipe){.seed = seed, .length = 2000, .without = KIT_LARGE_ACCESSES});
        struct expectation expected = {0};
        expect(&expected, stream);
        struct kit_run *run = trial_start(OPTIONS, (struct kit_setup){0});
        assert_true(kit_feed(run, stream));
        kit_collect(run);
        assert_as_expected(run, &expected);
        kit_stop(run);
        kit_destroy(stream);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_streams)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
