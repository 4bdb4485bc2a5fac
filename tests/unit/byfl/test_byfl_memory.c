/* What the memory analyses do for Byfl's tables, against naive twins. */
#include <stdio.h>
#include <string.h>

#include "analysis/cache/cache.h"
#include "analysis/footprint/footprint.h"
#include "analysis/patterns/patterns.h"
#include "analysis/reuse/reuse.h"
#include "base/intern.h"
#include "profile/packed.h"
#include "profile/tables_details.h"
#include "profile/tables_reuse.h"
#include "start.h"

enum { SEEDS = 12, MOST_DISTANCE = 1 << 14, SET_BITS = 4, MOST_THREADS = 64 };

struct touch {
    uint64_t line, time;
    uint32_t thread;
};

typedef ARRAY(struct touch) touch_list;

static struct kit_stream *small_stream(uint64_t seed)
{
    return kit_random(
        &(struct kit_recipe){.seed = seed, .length = 1500, .without = KIT_LARGE_ACCESSES});
}

static touch_list touches_of(struct kit_stream *stream, unsigned line_bits)
{
    touch_list touches = {0};
    ARRAY_EACH (item, kit_items(stream)) {
        size_t first = touches.count;
        for (uint32_t i = 0; item->kind == ITEM_ACCESS && i < shape_size(item->shape); i++) {
            struct touch touch = {(item->address + i) >> line_bits, touches.count, item->thread};
            if (kit_byte_is_active(item, i) &&
                (touches.count == first || touches.items[touches.count - 1].line != touch.line))
                assert_true(array_push(&touches, touch));
        }
    }
    return touches;
}

/* The most recent line is the last. Counts the later lines of its set; -1 if it is not there. */
static int64_t depth_in(const touch_list *stack, uint64_t line, uint64_t set_mask, size_t *place)
{
    int64_t depth = 0;
    for (*place = stack->count; (*place)-- > 0;) {
        if (stack->items[*place].line == line)
            return depth;
        depth += ((stack->items[*place].line ^ line) & set_mask) == 0;
    }
    return -1;
}

static void remove_at(touch_list *stack, size_t place)
{
    for (; place + 1 < stack->count; place++)
        stack->items[place] = stack->items[place + 1];
    stack->count--;
}

static int64_t move_to_top(touch_list *stack, struct touch touch)
{
    size_t place;
    int64_t depth = depth_in(stack, touch.line, 0, &place);
    if (depth >= 0)
        remove_at(stack, place);
    assert_true(array_push(stack, touch));
    return depth;
}

static void read_distances(struct kit_run *run, uint64_t *counts)
{
    EACH_ROW (struct reuse_distances, row, run, &reuse_distances_table) {
        struct error error;
        packed_values values = {0};
        assert_int_equal(packed_unpack(row->counts, MOST_DISTANCE, &values, &error), 0);
        for (size_t i = 0; i < values.count; i++)
            counts[row->first + i] += values.items[i];
        array_free(&values);
    }
}

static void shared_reuse_with_and_without_a_window(void **state)
{
    static const uint64_t windows[] = {1, 7, 64, 300, 1000000, 0};
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t window = windows[seed % LENGTH_OF(windows)];
        uint64_t expected[MOST_DISTANCE] = {0}, found[MOST_DISTANCE] = {0};
        char text[24];
        snprintf(text, sizeof text, "%d", (int)window);
        struct kit_stream *stream = small_stream(seed);
        touch_list touches = touches_of(stream, 4), stack = {0};
        ARRAY_EACH (touch, &touches) {
            int64_t distance = move_to_top(&stack, *touch);
            if (distance >= 0)
                expected[distance]++;
            for (bool prunes = window && stack.count > window;
                 prunes && touch->time + 1 - stack.items[0].time > window;)
                remove_at(&stack, 0);
        }
        struct kit_run *run = START(&reuse_analysis, "line-bytes", "16", "reuse-shared", NULL,
                                    window ? "reuse-window" : NULL, text);
        feed_and_collect(run, stream);
        read_distances(run, found);
        assert_memory_equal(found, expected, sizeof found);
        kit_stop(run);
        kit_destroy(stream);
        array_free(&touches);
        array_free(&stack);
    }
}

static void tags_get_the_distances_of_their_own_touches(void **state)
{
    (void)state;
    struct kit_stream *stream = kit_create();
    kit_touch(stream, 100, 2);
    kit_notice(stream, (struct trace_notice){.kind = NOTICE_CATEGORY, .text = "a"});
    kit_touch(stream, 100, 3); /* 1, 1 and cold */
    kit_notice(stream, (struct trace_notice){.kind = NOTICE_CATEGORY});
    kit_touch(stream, 100, 1);
    struct kit_run *run = START(&reuse_analysis, "line-bytes", "1");
    feed_and_collect(run, stream);
    size_t count;
    const struct tag_distance_row *rows = kit_rows(run, &tag_distances_table, &count);
    assert_int_equal(count, 2);
    assert_string_equal(rows[0].tag, "a");
    assert_true(rows[0].distance == 1 && rows[0].touches == 2);
    assert_true(rows[1].distance == -1 && rows[1].touches == 1);
    kit_stop(run);
    kit_destroy(stream);
}

/* Private, shared and remote hits. */
typedef uint64_t depth_table[SET_BITS][MOST_DISTANCE][3];

static void sweep_naively(const touch_list *touches, depth_table hits)
{
    touch_list stacks[MOST_THREADS + 1] = {0}, *shared = &stacks[MOST_THREADS];
    ARRAY_EACH (touch, touches) {
        for (size_t bits = 0, place; bits < SET_BITS; bits++) {
            int64_t own = depth_in(&stacks[touch->thread], touch->line, (1 << bits) - 1, &place);
            int64_t all = depth_in(shared, touch->line, (1 << bits) - 1, &place);
            if (own >= 0)
                hits[bits][own][0]++;
            if (all >= 0 && shared->items) {
                hits[bits][all][1]++;
                hits[bits][all][2] += shared->items[place].thread != touch->thread;
            }
        }
        move_to_top(&stacks[touch->thread], *touch);
        move_to_top(shared, *touch);
    }
    for (size_t i = 0; i < LENGTH_OF(stacks); i++)
        array_free(&stacks[i]);
}

static size_t read_depths(struct kit_run *run, const struct table *table, depth_table hits)
{
    size_t count = 0;
    EACH_ROW (struct cache_depth_row, row, run, table) {
        const uint64_t found[] = {row->private_hits, row->shared_hits, row->remote_hits};
        memcpy(hits[row->set_bits][row->depth - 1], found, sizeof found);
        count++;
    }
    return count;
}

/* Reuses reach back all distances, so that logs are rewritten with any share of dead entries. */
static struct kit_stream *deep_stream(void)
{
    struct kit_stream *stream = kit_create();
    for (uint64_t i = 0, random = 1; i < 9000; i++)
        kit_touch(stream, 16 * (i < 1500 ? i : kit_below(&random, 1500 >> i % 3 * 3)), 4);
    return stream;
}

static void the_sweep_finds_every_depth(void **state)
{
    static depth_table expected, found;
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS / 2; seed++) {
        struct kit_stream *stream = seed ? small_stream(seed) : deep_stream();
        touch_list touches = touches_of(stream, 4);
        memset(expected, 0, sizeof expected);
        memset(found, 0, sizeof found);
        sweep_naively(&touches, expected);
        struct kit_run *run = START(&cache_analysis, "cache-levels", "4K", "cache-line-bytes", "16",
                                    "sweep-set-bits", "4", "sweep-ways", "all");
        feed_and_collect(run, stream);
        read_depths(run, &cache_depths_table, found);
        assert_true(read_depths(run, &cache_deep_hits_table, found) > 0 || seed);
        assert_true(memcmp(found, expected, sizeof found) == 0);
        kit_stop(run);
        kit_destroy(stream);
        array_free(&touches);
    }
}

static bool is_of(struct kit_stream *stream, const struct kit_item *item, int32_t instruction,
                  bool is_store)
{
    return item->kind == ITEM_ACCESS && item->instruction == (uint32_t)instruction &&
           kit_code(stream)->sites[item->site].is_store == is_store;
}

static unsigned naive_bin(uint64_t distance, uint64_t word)
{
    static const uint64_t words[] = {0, 1, 2, 4, 8, 16, 32, 64};
    unsigned bin = 0;
    while (bin < LENGTH_OF(words) && distance != words[bin] * word)
        bin++;
    return bin;
}

static void check_strides(struct kit_stream *stream, const struct word_stride_row *row)
{
    struct word_stride_row twin = {0};
    const struct kit_item *lasts[MOST_THREADS] = {0};
    ARRAY_EACH (item, kit_items(stream)) {
        if (!is_of(stream, item, row->instruction, row->is_store))
            continue;
        twin.word_bytes = twin.accesses++ ? twin.word_bytes : shape_size(item->shape);
        if (lasts[item->thread]) {
            uint64_t step = item->address - lasts[item->thread]->address;
            twin.bins[naive_bin(step >> 63 ? -step : step, twin.word_bytes)]++;
            twin.backward += step >> 63;
        }
        lasts[item->thread] = item;
    }
    assert_int_equal(row->accesses, twin.accesses);
    assert_int_equal(row->word_bytes, twin.word_bytes);
    assert_int_equal(row->backward, twin.backward);
    assert_memory_equal(row->bins, twin.bins, sizeof twin.bins);
}

static void strides_in_words(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct kit_stream *stream = small_stream(seed);
        struct kit_run *run = START(&patterns_analysis, "word-strides", NULL);
        feed_and_collect(run, stream);
        uint64_t accesses = 0;
        EACH_ROW (struct word_stride_row, row, run, &word_strides_table) {
            check_strides(stream, row);
            accesses += row->accesses;
        }
        ARRAY_EACH (item, kit_items(stream))
            accesses -= item->kind == ITEM_ACCESS;
        assert_int_equal(accesses, 0);
        kit_stop(run);
        kit_destroy(stream);
    }
}

/* Returns whether the site used more than one address. */
static bool add_bytes(struct kit_stream *stream, const struct footprint_site_row *row,
                      struct intern *bytes)
{
    const struct kit_item *first = NULL;
    bool has_moved = false;
    ARRAY_EACH (item, kit_items(stream)) {
        if (!is_of(stream, item, row->instruction, row->is_store))
            continue;
        first = first ?: item;
        has_moved |= item->address != first->address;
        for (uint32_t i = 0; i < shape_size(item->shape); i++)
            if (kit_byte_is_active(item, i))
                intern_add(bytes, &(uint64_t){item->address + i}, sizeof(uint64_t));
    }
    return has_moved;
}

static void unique_bytes_by_site(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct kit_stream *stream = small_stream(seed);
        struct kit_run *run = START(&footprint_analysis, "footprint-sites", NULL);
        struct intern classes[2] = {0};
        feed_and_collect(run, stream);
        EACH_ROW (struct footprint_site_row, row, run, &footprint_sites_table) {
            struct intern own = {0};
            add_bytes(stream, row, &classes[add_bytes(stream, row, &own)]);
            assert_int_equal(row->unique_bytes, intern_count(&own));
            intern_free(&own);
        }
        const struct footprint_target_row *targets = kit_only_row(run, &footprint_targets_table);
        assert_int_equal(targets->single_bytes, intern_count(&classes[false]));
        assert_int_equal(targets->multiple_bytes, intern_count(&classes[true]));
        assert_true(targets->single_bytes + targets->multiple_bytes > 0);
        intern_free(&classes[false]);
        intern_free(&classes[true]);
        kit_stop(run);
        kit_destroy(stream);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_reuse_with_and_without_a_window),
        cmocka_unit_test(tags_get_the_distances_of_their_own_touches),
        cmocka_unit_test(the_sweep_finds_every_depth), cmocka_unit_test(strides_in_words),
        cmocka_unit_test(unique_bytes_by_site)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
