/* From a site's addresses to its record. */
#include <string.h>

#include "analysis/patterns/avx2.h"

enum {
    MASKED_REACH = 128, /* from the first active byte of one vector to that of the next */
    PLACE_LEAF_BITS = 4,
    SHORT_RUN = 2 * PATTERN_END_INDICES,
};

static void count_run(struct patterns *patterns, struct site_record *record, int64_t stride,
                      uint64_t count)
{
    if (!strides_add(&record->strides, patterns->budget, stride, count))
        patterns->is_out_of_memory = true;
}

static void lower_to(struct site_record *record, uint64_t address)
{
    record->lowest_address = address < record->lowest_address ? address : record->lowest_address;
}

static void add_run(struct patterns *patterns, struct site_record *record, int64_t stride,
                    uint64_t count)
{
    count_run(patterns, record, stride, count);
    if (record->tape.room)
        tape_add_run(&record->tape, patterns->budget, stride, count);
}

static void add_as_runs(struct patterns *patterns, struct site_record *record,
                        const uint64_t *addresses, uint32_t count)
{
    for (const uint64_t *first = addresses, *end; first < addresses + count; first = end) {
        uint64_t stride = first[0] - first[-1];
        for (end = first; end < addresses + count && end[0] - end[-1] == stride; end++)
            lower_to(record, *end);
        add_run(patterns, record, (int64_t)stride, end - first);
    }
}

static bool add_as_block(struct patterns *patterns, struct site_record *record, uint64_t *addresses)
{
    if (patterns_is_one_run_avx2(addresses, &record->lowest_address)) {
        add_run(patterns, record, (int64_t)(addresses[0] - addresses[-1]), BLOCK);
        return true;
    }
    if (!patterns_add_block_avx2(&record->strides, addresses))
        return false;
    if (record->tape.room)
        tape_add_addresses(&record->tape, patterns->budget, addresses, BLOCK);
    return true;
}

/* The first `count` waiting addresses become the last ones in the record. */
static void advance(struct site_record *record, uint64_t *waiting, uint32_t count)
{
    for (uint64_t at = record->accesses; at < PATTERN_END_INDICES && at < record->accesses + count;
         at++)
        record->first_addresses[at] = waiting[at - record->accesses];
    record->accesses += count;
    uint64_t last[PATTERN_END_INDICES];
    memcpy(last, waiting + count - PATTERN_END_INDICES, sizeof last);
    memcpy(waiting - PATTERN_END_INDICES, last, sizeof last);
}

void patterns_drain(struct patterns *patterns, uint32_t site)
{
    struct site_record *record = &patterns->records.items[site];
    uint64_t *waiting = patterns_waiting(patterns, site);
    struct site_front *front = &patterns->fronts.items[site];
    uint32_t count = front->key ? front->next + BLOCK - front->end : 0;
    if (!count)
        return;
    front->next -= count;
    if (count < BLOCK || !patterns->is_tuned || !add_as_block(patterns, record, waiting))
        add_as_runs(patterns, record, waiting, count);
    advance(record, waiting, count);
}

void patterns_drain_all(struct patterns *patterns)
{
    for (uint32_t site = 0; site < patterns->site_count; site++)
        patterns_drain(patterns, site);
}

static void enqueue(struct patterns *patterns, uint32_t site, uint64_t address)
{
    struct site_front *front = &patterns->fronts.items[site];
    if (front->next == front->end)
        patterns_drain(patterns, site);
    patterns->queues.items[front->next++] = address;
}

void patterns_take_run(struct patterns *patterns, uint32_t site, int64_t stride, uint32_t count)
{
    struct site_record *record = &patterns->records.items[site];
    uint64_t *waiting = patterns_waiting(patterns, site);
    uint64_t address = patterns->queues.items[patterns->fronts.items[site].next - 1], extent;
    bool wraps = __builtin_mul_overflow(stride_magnitude(stride), count, &extent) ||
                 extent > (stride < 0 ? address : ~address);
    for (; count && (count < SHORT_RUN || wraps || record->accesses < PATTERN_END_INDICES); count--)
        enqueue(patterns, site, address += (uint64_t)stride);
    if (!count)
        return;
    patterns_drain(patterns, site);
    add_run(patterns, record, stride, count);
    record->accesses += count;
    address += count * (uint64_t)stride;
    lower_to(record, address);
    for (ptrdiff_t back = 1; back <= PATTERN_END_INDICES; back++, address -= (uint64_t)stride)
        waiting[-back] = address;
}

struct thread_place {
    uint64_t address;
    int64_t stride;
    bool is_known;
};

bool patterns_enter_thread(struct patterns *patterns, uint32_t thread)
{
    if (!table_reserve(patterns->budget, &patterns->threads, (size_t)thread + 1))
        return false;
    patterns->thread = thread;
    struct address_map *places = &patterns->threads.items[thread].places;
    if (!places->item_size)
        address_map_init(places, patterns->budget, sizeof(struct thread_place), PLACE_LEAF_BITS);
    return true;
}

static void leave_site(struct patterns *patterns, uint32_t thread, uint32_t site)
{
    if (patterns->threads.items[thread].has_ended)
        return;
    struct thread_place *place = address_map_get(&patterns->threads.items[thread].places, site);
    if (place)
        *place = (struct thread_place){patterns_waiting(patterns, site)[-1],
                                       patterns->records.items[site].strides.last, true};
    else
        patterns->is_out_of_memory = true;
}

/* A stride lies between two accesses of one thread, but the tape follows the stream. */
static void take_over_site(struct patterns *patterns, uint32_t site, uint64_t address)
{
    struct site_record *record = &patterns->records.items[site];
    uint64_t *waiting = patterns_waiting(patterns, site);
    const struct thread_place *place =
        address_map_find(&patterns->threads.items[patterns->thread].places, site);
    record->strides.last = place ? place->stride : 0;
    if (place && place->is_known)
        count_run(patterns, record, (int64_t)(address - place->address), 1);
    tape_add_run(&record->tape, patterns->budget, (int64_t)(address - waiting[-1]), 1);
    lower_to(record, waiting[0] = address);
    advance(record, waiting, 1);
}

void patterns_start_tape(struct patterns *patterns, uint32_t site)
{
    struct site_record *record = &patterns->records.items[site];
    if (!patterns->settings.site_limit)
        return;
    record->tape = (struct tape){.room = (uint32_t)patterns->settings.index_limit - 1, .length = 1};
    record->tape_address = patterns_waiting(patterns, site)[-1];
    record->tape_skipped = record->accesses - 1;
}

static void start_site(struct patterns *patterns, uint32_t site, uint64_t address, uint32_t shape,
                       uint64_t time)
{
    struct site_record *record = &patterns->records.items[site];
    record->strides.reach = shape & SHAPE_MASKED ? MASKED_REACH : 1;
    while (record->strides.reach < shape_size(shape))
        record->strides.reach *= 2;
    patterns->fronts.items[site].end = (site + 1) * QUEUE;
    patterns->fronts.items[site].next = (site + 1) * QUEUE - BLOCK;
    record->accesses = 1;
    record->first_time = time;
    record->lowest_address = record->first_addresses[0] = address;
    patterns_waiting(patterns, site)[-1] = address;
    patterns_start_tape(patterns, site);
}

void patterns_take_access(struct patterns *patterns, uint32_t site, uint64_t address,
                          uint32_t shape, uint64_t time)
{
    struct site_record *record = &patterns->records.items[site];
    uint64_t old_key = patterns->fronts.items[site].key;
    patterns->fronts.items[site].key = patterns_key(patterns, shape);
    if (shape_size(shape) > record->element_bytes)
        record->element_bytes = shape_size(shape);
    if (!old_key) {
        start_site(patterns, site, address, shape, time);
    } else if (old_key >> 32 == patterns->thread) {
        enqueue(patterns, site, address);
    } else {
        patterns_drain(patterns, site);
        leave_site(patterns, old_key >> 32, site);
        take_over_site(patterns, site, address);
    }
}
