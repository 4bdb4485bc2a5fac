#include "twin.h"

#include <string.h>

#include "profile/packed.h"

typedef ARRAY(uint64_t) line_list;

static void *checked(void *items)
{
    if (!items)
        abort();
    return items;
}

/* The item at an index, for which the array grows. */
#define AT(array, index)                                                                           \
    ((__typeof__((array)->items))checked((size_t)(index) < (array)->count ||                       \
                                                 array_extend(array, (index) + 1 - (array)->count) \
                                             ? &(array)->items[index]                              \
                                             : NULL))

struct twin {
    struct outcome outcome;
    ARRAY(line_list) stacks;
    struct reuse_totals interval;
};

/* -1 for a first touch. */
static int64_t move_to_end(line_list *stack, uint64_t line)
{
    for (size_t distance = 0; distance < stack->count; distance++) {
        uint64_t *at = &stack->items[stack->count - 1 - distance];
        if (*at == line) {
            memmove(at, at + 1, distance * sizeof *at);
            at[distance] = line;
            return distance;
        }
    }
    assert_true(array_push(stack, line));
    return -1;
}

static void touch(struct twin *twin, const struct kit_item *access, uint64_t line)
{
    struct outcome *outcome = &twin->outcome;
    const int64_t distance = move_to_end(AT(&twin->stacks, access->thread), line);
    size_t bucket = distance < 0 ? REUSE_COLD_BUCKET : 0;
    while (distance >= 0 && distance >= INT64_C(1) << bucket)
        bucket++;
    if (distance >= 0)
        ++*AT(&outcome->distances, distance);
    struct reuse_totals *all[] = {
        AT(&outcome->threads, access->thread), &twin->interval,
        AT(&outcome->sites, 2 * access->instruction + !!(access->shape & SHAPE_STORE))};
    for (size_t i = 0; i < LENGTH_OF(all); i++) {
        all[i]->touches++;
        all[i]->buckets[bucket]++;
    }
}

static void take_access(struct twin *twin, const struct kit_item *access,
                        struct reuse_settings settings)
{
    if (settings.accesses == (access->shape & SHAPE_STORE ? REUSE_LOADS : REUSE_STORES))
        return;
    uint64_t previous = 0;
    for (uint32_t offset = 0; offset < shape_size(access->shape); offset++) {
        uint64_t line = (access->address + offset) / settings.line_bytes;
        if (kit_byte_is_active(access, offset) && (offset == 0 || line != previous)) {
            touch(twin, access, line);
            previous = line;
        }
    }
}

static void end_interval(struct twin *twin, int32_t label)
{
    struct reuse_totals *phase = AT(&twin->outcome.phases, label + 1);
    phase->touches += twin->interval.touches;
    for (size_t b = 0; b < REUSE_BUCKETS; b++)
        phase->buckets[b] += twin->interval.buckets[b];
    twin->interval = (struct reuse_totals){0};
}

struct outcome outcome_of_twin(struct kit_stream *stream, struct reuse_settings settings)
{
    struct twin twin = {0};
    const kit_item_list *items = kit_items(stream);
    ARRAY_EACH (item, items) {
        if (item->kind == ITEM_ACCESS)
            take_access(&twin, item, settings);
        else if (item->kind == ITEM_EVENT && item->event.kind == EVENT_INTERVAL)
            end_interval(&twin, item->event.phase);
    }
    ARRAY_EACH (stack, &twin.stacks)
        array_free(stack);
    array_free(&twin.stacks);
    return twin.outcome;
}

static void read_totals(struct reuse_totals *totals, uint64_t touches, struct blob buckets)
{
    assert_int_equal(totals->touches, 0);
    assert_true(reuse_buckets_decode(buckets, totals->buckets));
    totals->touches = touches ?: reuse_bucket_sum(totals->buckets);
}

static void read_distances(struct outcome *outcome, const struct reuse_distances *row)
{
    packed_values counts = {0};
    struct error error;
    assert_int_equal(packed_unpack(row->counts, REUSE_MOST_ROW_DISTANCES, &counts, &error), 0);
    uint64_t sum = 0;
    for (size_t i = 0; i < counts.count; i++) {
        *AT(&outcome->distances, row->first + i * row->step) += counts.items[i];
        sum += counts.items[i];
    }
    assert_int_equal(row->touches, sum);
    array_free(&counts);
}

struct outcome outcome_of_run(struct kit_run *run)
{
    struct outcome outcome = {0};
    size_t count;
    kit_collect(run);
    const struct reuse_thread *thread = kit_rows(run, &reuse_threads_table, &count);
    for (; count--; thread++)
        read_totals(AT(&outcome.threads, thread->thread), thread->touches, thread->buckets);
    const struct reuse_phase *phase = kit_rows(run, &reuse_phases_table, &count);
    for (; count--; phase++)
        read_totals(AT(&outcome.phases, phase->phase + 1), phase->touches, phase->buckets);
    const struct reuse_site *site = kit_rows(run, &reuse_sites_table, &count);
    for (; count--; site++)
        read_totals(AT(&outcome.sites, 2 * site->instruction + site->is_store), 0, site->buckets);
    const struct reuse_distances *distances = kit_rows(run, &reuse_distances_table, &count);
    for (; count--; distances++)
        read_distances(&outcome, distances);
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    array_free(&outcome->distances);
    array_free(&outcome->threads);
    array_free(&outcome->phases);
    array_free(&outcome->sites);
}

/* An array goes on with zeros. */
static void assert_same_numbers(const char *name, const void *found, size_t found_bytes,
                                const void *expected, size_t expected_bytes)
{
    for (size_t i = 0; 8 * i < found_bytes || 8 * i < expected_bytes; i++) {
        unsigned long long a = 8 * i < found_bytes ? ((const uint64_t *)found)[i] : 0;
        unsigned long long b = 8 * i < expected_bytes ? ((const uint64_t *)expected)[i] : 0;
        if (a != b)
            fail_msg("number %zu of the %s is %llu, not %llu", i, name, a, b);
    }
}

#define ASSERT_SAME(part)                                                                          \
    assert_same_numbers(#part, found->part.items, found->part.count * sizeof *found->part.items,   \
                        expected->part.items, expected->part.count * sizeof *found->part.items)

void assert_same_outcome(const struct outcome *found, const struct outcome *expected)
{
    ASSERT_SAME(distances);
    ASSERT_SAME(threads);
    ASSERT_SAME(phases);
    ASSERT_SAME(sites);
}

struct outcome outcome_of_stream(struct kit_stream *stream, const struct kit_setup *setup)
{
    struct kit_run *run = kit_start(&reuse_analysis, setup);
    assert_true(kit_feed(run, stream));
    struct outcome outcome = outcome_of_run(run);
    assert_int_equal(kit_is_estimate(run), setup->common.samples);
    kit_stop(run);
    return outcome;
}

void assert_agrees_with_twin(struct kit_stream *stream, struct reuse_settings settings)
{
    struct outcome expected = outcome_of_twin(stream, settings);
    for (int is_portable = 0; is_portable < 2; is_portable++) {
        struct outcome found =
            outcome_of_stream(stream, &(struct kit_setup){.settings = &settings,
                                                          .common.avoids_tuning = is_portable,
                                                          .has_phases = true});
        assert_same_outcome(&found, &expected);
        outcome_free(&found);
    }
    outcome_free(&expected);
}
