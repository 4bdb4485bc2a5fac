/* The model against its naive twin, on random streams and for hierarchies of every sort. */
#include "twin.h"

static const char *const hierarchies[] = {
    "cache-levels=32K:8,256K:8,1M:16",
    "cache-levels=512:2,2K:4,8K:8",
    "cache-levels=64:1",
    "cache-levels=1K:1,4K:2:shared,6K:3,24K:12",
    "cache-levels=768:4,3840:20,21K:24", /* no number of sets is a power of two */
    "cache-levels=1152:3:shared,6K:32",
    "cache-levels=512:full,2K:full:private,16K:16|share=3",
    "cache-levels=1K:2,4K:full", /* too many ways for vectors */
    "cache-levels=64:4,256:8,1K:16|cache-line-bytes=4",
    "cache-levels=2K:4,24K:12|cache-line-bytes=128",
    "cache-levels=256K:2,1M:4|cache-line-bytes=64K",
    "cache-levels=8K:2,24K:3,64K:8",
};

static void assert_sites_agree(struct kit_run *run, const struct twin *twin, uint32_t site_count)
{
    size_t count, used = 0;
    const struct cache_site_row *rows = kit_rows(run, &cache_sites_table, &count);
    for (const struct cache_site_row *site = twin->sites; site < twin->sites + site_count; site++) {
        if (!site->operations)
            continue;
        assert_true(used < count);
        const struct cache_site_row *row = &rows[used++];
        assert_int_equal(row->instruction, site->instruction);
        assert_int_equal(row->is_store, site->is_store);
        assert_memory_equal(&row->operations, &site->operations,
                            sizeof *row - offsetof(struct cache_site_row, operations));
    }
    assert_int_equal(used, count);
}

static void assert_phases_agree(struct kit_run *run, const struct twin *twin)
{
    size_t count, expected = 0;
    const struct cache_phase_row *rows = kit_rows(run, &cache_phases_table, &count);
    for (int phase = 0; phase < TWIN_PHASES; phase++)
        expected += twin->phases[phase][0].accesses ? twin->settings.level_count : 0;
    assert_int_equal(count, expected);
    for (const struct cache_phase_row *row = rows; count--; row++) {
        const struct cache_phase_row *sum = &twin->phases[row->phase + 1][row->level - 1];
        assert_int_equal(row->accesses, sum->accesses);
        assert_int_equal(row->misses, sum->misses);
        assert_int_equal(row->write_backs, sum->write_backs);
    }
}

/* Feeds a piece at a time, as a follower would see it. The cache lists nothing new for an event. */
static void assert_misses_agree(struct kit_run *run, struct kit_stream *stream,
                                const struct twin *twin)
{
    size_t listed = 0, next_piece = 0;
    cache_keep_misses(kit_state(run));
    ARRAY_EACH (item, kit_items(stream)) {
        if (item->kind == ITEM_EVENT || item->piece < next_piece)
            continue;
        next_piece = item->piece + 1;
        assert_true(kit_feed_until(run, stream, next_piece));
        struct cache_misses misses = cache_last_misses(kit_state(run));
        assert_true(listed + misses.count <= twin->misses.count);
        for (size_t i = 0; i < misses.count; i++, listed++) {
            assert_int_equal(twin->misses.items[listed].piece, item->piece);
            assert_memory_equal(&misses.items[i], &twin->misses.items[listed].miss,
                                sizeof *misses.items);
        }
    }
    assert_int_equal(listed, twin->misses.count);
}

static void compare(const char *options, struct kit_stream *stream)
{
    struct kit_setup setup = {.has_phases = true};
    struct cache_settings settings;
    struct error error;
    struct twin twin;
    assert_int_equal(trial_settle(options, &setup.common, &settings, &error), 0);
    twin_run(&twin, &settings, stream);
    for (int variant = 0; variant < 3; variant++) {
        setup.common.avoids_tuning = variant == 1;
        setup.expands_loops = variant == 2;
        struct kit_run *run = trial_start(options, setup);
        if (!setup.expands_loops)
            assert_misses_agree(run, stream, &twin);
        assert_true(kit_feed(run, stream));
        kit_collect(run);
        assert_sites_agree(run, &twin, kit_sizes(stream).sites);
        assert_phases_agree(run, &twin);
        kit_stop(run);
    }
    twin_free(&twin);
    kit_destroy(stream);
}

static struct kit_stream *random_stream(uint64_t seed)
{
    /* A non-temporal lane keeps its loop from being taken a line at a time. */
    unsigned without = seed % 3 ? KIT_NON_TEMPORAL : 0;
    return kit_random(&(struct kit_recipe){.seed = seed, .without = without, .interval = 700});
}

static void random_streams(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < 20 * LENGTH_OF(hierarchies); seed++)
        compare(hierarchies[seed % LENGTH_OF(hierarchies)], random_stream(seed));
}

/* Short names run out in the middle, while each of three threads has dirty and clean lines. */
static void scattered_addresses(void **unused)
{
    (void)unused;
    struct kit_stream *stream = kit_create();
    for (uint64_t i = 1, state = 1; i < 2300; i++) {
        kit_thread(stream, i / 5 % 3);
        kit_touch(stream, (i << 40) + i * 64, 8 | SHAPE_STORE * (i % 2));
        uint64_t earlier = i - kit_below(&state, i < 200 ? i : 200);
        kit_touch(stream, (earlier << 40) + earlier * 64, 8 | SHAPE_STORE);
    }
    compare("cache-levels=2K:4,6K:12,24K:16", stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams),
        cmocka_unit_test(scattered_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
