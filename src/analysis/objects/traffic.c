/* An access belongs to the object of its first byte. In a stretch each is looked up in the shadow.
 * A loop's lane is one sum if all that it passes over is one object, and is halved otherwise. */
#include "analysis/objects/traffic.h"

enum {
    FIRST_CAPACITY = 1024,
    FEW_ITERATIONS = 4,      /* are looked up one by one */
    WIDEST_STRIDE = 16 << 10 /* past this, so are all: it is quicker than checking the gaps */
};

static uint64_t key_of(uint32_t site, uint32_t object)
{
    return (uint64_t)object << 32 | (uint32_t)~site;
}

static inline struct traffic_pair *slot_of(const struct traffic *traffic, uint64_t key)
{
    size_t slot = key * 0x9e3779b97f4a7c15 >> traffic->hash_shift;
    while (__builtin_expect(traffic->pairs[slot].key != key, 0) && traffic->pairs[slot].key)
        slot = (slot + 1) & (traffic->capacity - 1);
    return &traffic->pairs[slot];
}

void traffic_free(struct traffic *traffic)
{
    struct budget *budget = traffic->layout->catalog.budget;
    budget_give_back(budget, traffic->pairs, traffic->capacity * sizeof *traffic->pairs);
    budget_give_back(budget, traffic->misses, traffic->capacity * sizeof *traffic->misses);
}

static bool grow(struct traffic *traffic)
{
    struct budget *budget = traffic->layout->catalog.budget;
    struct traffic grown = *traffic;
    grown.capacity = traffic->capacity ? 2 * traffic->capacity : FIRST_CAPACITY;
    grown.hash_shift = __builtin_clzll(grown.capacity - 1);
    grown.pairs = budget_take(budget, grown.capacity * sizeof *grown.pairs);
    grown.misses = budget_take(budget, grown.capacity * sizeof *grown.misses);
    if (!grown.pairs || !grown.misses) {
        traffic_free(&grown);
        return false;
    }
    for (size_t i = 0; i < traffic->capacity; i++) {
        if (!traffic->pairs[i].key)
            continue;
        struct traffic_pair *pair = slot_of(&grown, traffic->pairs[i].key);
        *pair = traffic->pairs[i];
        grown.misses[pair - grown.pairs] = traffic->misses[i];
    }
    traffic_free(traffic);
    *traffic = grown;
    return true;
}

bool traffic_start(struct traffic *traffic)
{
    return grow(traffic);
}

/* NULL if memory ran out, here or in finding the object. */
static struct traffic_pair *pair_of(struct traffic *traffic, uint32_t site, uint32_t object)
{
    uint64_t key = key_of(site, object);
    struct traffic_pair *pair = slot_of(traffic, key);
    if (pair->key)
        return pair;
    if (object == NO_OBJECT || (3 * traffic->count >= traffic->capacity && !grow(traffic)))
        return NULL;
    pair = slot_of(traffic, key);
    pair->key = key;
    traffic->count++;
    return pair;
}

static struct traffic_pair *pair_at(struct traffic *traffic, uint32_t site, uint64_t address)
{
    return pair_of(traffic, site, layout_at(traffic->layout, address));
}

/* Counts accesses from `next` on, and stops at `end` or at one whose pair is not known yet. */
static uint32_t count_known(const struct traffic *shared, const struct trace_stretch *stretch,
                            uint32_t next, uint32_t end)
{
    /* Copies, which the stores below cannot be taken to change. */
    const struct traffic traffic = *shared;
    const struct shadow_view shadow = shadow_view_of(&shared->layout->shadow);
    const struct trace_stretch piece = *stretch;
    size_t i = next;
    for (; i < end; i++) {
        uint64_t key = key_of(piece.sites[i], shadow_view_at(&shadow, piece.addresses[i]));
        struct traffic_pair *pair = slot_of(&traffic, key);
        if (__builtin_expect(pair->key != key, 0))
            break;
        pair->accesses++;
        pair->bytes += shape_size(piece.shapes[i]);
        pair->last_time = piece.origin + piece.times[i];
    }
    return i;
}

static bool count_accesses(struct traffic *traffic, const struct trace_stretch *stretch,
                           uint32_t next, uint32_t end)
{
    while ((next = count_known(traffic, stretch, next, end)) < end) {
        struct traffic_pair *pair =
            pair_at(traffic, stretch->sites[next], stretch->addresses[next]);
        if (!pair)
            return false;
        catalog_note_access(&traffic->layout->catalog, traffic_object(pair),
                            stretch->origin + stretch->times[next]);
    }
    return true;
}

/* The pair of an access that has been counted. */
static inline struct traffic_pair *known_pair(const struct traffic *traffic, uint32_t site,
                                              uint64_t address)
{
    return slot_of(traffic, key_of(site, shadow_at(&traffic->layout->shadow, address)));
}

bool traffic_take_stretch(struct traffic *traffic, const struct trace_stretch *stretch,
                          const struct cache_misses *misses, struct traffic_progress *done,
                          uint32_t time)
{
    uint32_t end = time == UINT32_MAX ? stretch->access_count : done->access;
    while (end < stretch->access_count && stretch->times[end] <= time)
        end++;
    if (!count_accesses(traffic, stretch, done->access, end))
        return false;
    done->access = end;
    for (; done->hole < stretch->hole_count && stretch->holes[done->hole].access < end;
         done->hole++) {
        const struct trace_holes *holes = &stretch->holes[done->hole];
        uint32_t i = holes->access;
        known_pair(traffic, stretch->sites[i], stretch->addresses[i])->bytes -=
            shape_size(stretch->shapes[i]) - __builtin_popcountll(holes->active);
    }
    size_t next = done->miss;
    for (; next < misses->count && misses->items[next].access < end; next++) {
        uint32_t i = misses->items[next].access;
        size_t slot =
            known_pair(traffic, stretch->sites[i], stretch->addresses[i]) - traffic->pairs;
        traffic->misses[slot].by_depth[misses->items[next].levels - 1] += misses->weight;
    }
    done->miss = next;
    return true;
}

static uint64_t address_in(const struct trace_lane *lane, uint32_t iteration)
{
    return lane->address + (uint64_t)lane->stride * iteration;
}

static bool stays_in(const struct shadow *shadow, const struct trace_lane *lane, uint32_t first,
                     uint32_t count, uint32_t object)
{
    if (lane->stride == 0 || count == 1)
        return true;
    if (count <= FEW_ITERATIONS || lane->stride > WIDEST_STRIDE || lane->stride < -WIDEST_STRIDE)
        return false;
    uint64_t from = address_in(lane, first), to = address_in(lane, first + count - 1);
    uint64_t low = lane->stride > 0 ? from : to, high = lane->stride > 0 ? to : from;
    return low <= high && shadow_is_all(shadow, low, high, object);
}

/* Counts some iterations of a lane. Returns their object, or TRACE_NONE if they have several, or
 * NO_OBJECT if memory ran out. */
static uint32_t count_lane(struct traffic *traffic, const struct trace_loop *loop,
                           const struct trace_lane *lane, uint32_t first, uint32_t count)
{
    uint32_t object = layout_at(traffic->layout, address_in(lane, first));
    if (object != NO_OBJECT && !stays_in(&traffic->layout->shadow, lane, first, count, object)) {
        uint32_t early = count_lane(traffic, loop, lane, first, count / 2);
        uint32_t late = count_lane(traffic, loop, lane, first + count / 2, count - count / 2);
        return early == NO_OBJECT || late == NO_OBJECT ? NO_OBJECT
               : early == late                         ? early
                                                       : TRACE_NONE;
    }
    struct traffic_pair *pair = pair_of(traffic, lane->site, object);
    if (!pair)
        return NO_OBJECT;
    uint64_t time = loop->start + (uint64_t)first * loop->period + lane->time;
    catalog_note_access(&traffic->layout->catalog, object, time);
    time += (uint64_t)(count - 1) * loop->period;
    pair->accesses += count;
    pair->bytes += (uint64_t)count * shape_size(lane->shape);
    pair->last_time = time > pair->last_time ? time : pair->last_time;
    return object;
}

static void count_loop_misses(struct traffic *traffic, const struct trace_loop *loop,
                              const uint32_t *objects, struct cache_misses misses)
{
    struct traffic_misses *of_lanes[LOOP_MAX_LANES];
    for (uint32_t i = 0; i < loop->lane_count; i++) {
        size_t slot = slot_of(traffic, key_of(loop->lanes[i].site, objects[i])) - traffic->pairs;
        of_lanes[i] = objects[i] == TRACE_NONE ? NULL : &traffic->misses[slot];
    }
    /* Multiplying by this divides exactly, as a loop has so few accesses. */
    uint64_t reciprocal = (UINT64_C(1) << 32) / loop->lane_count + 1;
    uint32_t lane_count = loop->lane_count;
    for (const struct cache_miss *miss = misses.items; miss < misses.items + misses.count; miss++) {
        uint32_t iteration = miss->access * reciprocal >> 32;
        uint32_t i = miss->access - iteration * lane_count;
        struct traffic_misses *sums = of_lanes[i];
        if (!sums) {
            const struct trace_lane *lane = &loop->lanes[i];
            sums = &traffic->misses[known_pair(traffic, lane->site, address_in(lane, iteration)) -
                                    traffic->pairs];
        }
        sums->by_depth[miss->levels - 1] += misses.weight;
    }
}

bool traffic_take_loop(struct traffic *traffic, const struct trace_loop *loop,
                       struct cache_misses misses)
{
    uint32_t objects[LOOP_MAX_LANES];
    if (loop->iterations == 0)
        return true;
    for (uint32_t i = 0; i < loop->lane_count; i++)
        if ((objects[i] = count_lane(traffic, loop, &loop->lanes[i], 0, loop->iterations)) ==
            NO_OBJECT)
            return false;
    if (misses.count && loop->lane_count)
        count_loop_misses(traffic, loop, objects, misses);
    return true;
}
