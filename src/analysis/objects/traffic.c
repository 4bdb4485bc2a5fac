/* An access belongs to the object of its first byte. Most sites keep to one array, or to the stack,
 * so each remembers an extent, and only an access outside it is looked up in the shadow. A loop's
 * lane is one sum if all that it passes over is one object, and is halved otherwise. */
#include "analysis/objects/traffic.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 1024,
    LOOK_UPS_PER_TRY = 64,   /* finding an extent costs about as much as ten look-ups */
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

static void free_pairs(struct traffic *traffic)
{
    struct budget *budget = traffic->layout->catalog.budget;
    budget_give_back(budget, traffic->pairs, traffic->capacity * sizeof *traffic->pairs);
    budget_give_back(budget, traffic->misses, traffic->capacity * sizeof *traffic->misses);
}

void traffic_free(struct traffic *traffic)
{
    struct budget *budget = traffic->layout->catalog.budget;
    free_pairs(traffic);
    table_free(budget, &traffic->memos);
    for (int class = 0; class < EXTENT_CLASSES; class ++)
        table_free(budget, &traffic->remembering[class].sites);
}

static void drop_extents(struct traffic *traffic, unsigned classes)
{
    for (int class = 0; class < EXTENT_CLASSES; class ++) {
        for (size_t *count = &traffic->remembering[class].count; classes >> class & 1 && *count;) {
            uint32_t site = traffic->remembering[class].sites.items[--*count];
            traffic->memos.items[site].bytes = 0;
            traffic->memos.items[site].classes &= ~(1u << class);
        }
    }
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
        free_pairs(&grown);
        return false;
    }
    for (size_t i = 0; i < traffic->capacity; i++) {
        if (!traffic->pairs[i].key)
            continue;
        struct traffic_pair *pair = slot_of(&grown, traffic->pairs[i].key);
        *pair = traffic->pairs[i];
        grown.misses[pair - grown.pairs] = traffic->misses[i];
    }
    free_pairs(traffic);
    *traffic = grown;
    drop_extents(traffic, ~0u);
    if (traffic->memos.capacity)
        memset(traffic->memos.items, 0, traffic->memos.capacity * sizeof *traffic->memos.items);
    return true;
}

bool traffic_start(struct traffic *traffic)
{
    return grow(traffic);
}

bool traffic_grow(struct traffic *traffic, uint32_t site_count)
{
    return table_reserve(traffic->layout->catalog.budget, &traffic->memos, site_count);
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

static bool try_extent(struct traffic *traffic, struct traffic_pair *pair, uint64_t address)
{
    struct site_memo *memo = &traffic->memos.items[traffic_site(pair)];
    struct extent extent;
    *memo = (struct site_memo){0, 0, pair, traffic_object(pair), LOOK_UPS_PER_TRY, memo->classes};
    if (!layout_extent(traffic->layout, address, traffic_object(pair), &extent))
        return true;
    if (!(memo->classes >> extent.class & 1)) {
        __auto_type list = &traffic->remembering[extent.class];
        if (!table_reserve(traffic->layout->catalog.budget, &list->sites, list->count + 1))
            return false;
        list->sites.items[list->count++] = traffic_site(pair);
    }
    memo->first = extent.first;
    memo->bytes = extent.bytes;
    memo->classes |= 1 << extent.class;
    return true;
}

/* Finds the pairs of the accesses from `next` on. Stops at `end`, or at one that needs more. */
static uint32_t find_known(const struct traffic *shared, const struct trace_stretch *stretch,
                           uint32_t next, uint32_t end, struct traffic_pair **restrict found)
{
    const struct shadow_view shadow = shadow_view_of(&shared->layout->shadow);
    struct site_memo *memos = shared->memos.items;
    const uint64_t *addresses = stretch->addresses;
    const uint32_t *sites = stretch->sites;
    size_t i = next;
    for (; i < end; i++) {
        struct site_memo *memo = &memos[sites[i]];
        struct traffic_pair *pair = memo->pair;
        if (__builtin_expect(addresses[i] - memo->first >= memo->bytes, 0)) {
            uint32_t object = shadow_view_at(&shadow, addresses[i]);
            if (__builtin_expect(object != memo->object, 0)) {
                pair = slot_of(shared, key_of(sites[i], object));
                if (!pair->key)
                    break;
            }
            if (__builtin_expect(--memo->credit <= 0, 0))
                break;
        }
        found[i] = pair;
    }
    return i;
}

static struct traffic_pair *find_slowly(struct traffic *traffic,
                                        const struct trace_stretch *stretch, uint32_t access)
{
    uint64_t address = stretch->addresses[access];
    uint32_t site = stretch->sites[access], object = layout_at(traffic->layout, address);
    struct traffic_pair *pair = pair_of(traffic, site, object);
    if (!pair)
        return NULL;
    catalog_note_access(&traffic->layout->catalog, object,
                        stretch->origin + stretch->times[access]);
    /* Most sites run only a few times, and are not worth an extent. */
    struct site_memo *memo = &traffic->memos.items[site];
    if (!memo->pair)
        *memo = (struct site_memo){0, 0, pair, object, LOOK_UPS_PER_TRY, 0};
    return memo->credit > 0 || try_extent(traffic, pair, address) ? pair : NULL;
}

static bool find_pairs(struct traffic *traffic, const struct trace_stretch *stretch, uint32_t first,
                       uint32_t end, struct traffic_pair **found)
{
    if (traffic->layout->stale_classes)
        drop_extents(traffic, traffic->layout->stale_classes);
    traffic->layout->stale_classes = 0;
    for (uint32_t next = first; (next = find_known(traffic, stretch, next, end, found)) < end;) {
        size_t capacity = traffic->capacity;
        if (!(found[next] = find_slowly(traffic, stretch, next)))
            return false;
        next = traffic->capacity == capacity ? next + 1 : first;
    }
    return true;
}

static void count_accesses(const struct trace_stretch *stretch, size_t first, size_t end,
                           struct traffic_pair *const *found)
{
    const uint32_t *shapes = stretch->shapes, *times = stretch->times;
    uint64_t origin = stretch->origin;
    for (size_t i = first; i < end; i++) {
        struct traffic_pair *pair = found[i];
        pair->accesses += !(shapes[i] & SHAPE_CONTINUED);
        pair->bytes += shape_size(shapes[i]);
        pair->last_time = origin + times[i];
    }
}

bool traffic_take_stretch(struct traffic *traffic, const struct trace_stretch *stretch,
                          const struct cache_misses *misses, struct traffic_progress *done,
                          uint32_t time)
{
    struct traffic_pair *found[STRETCH_MAX];
    uint32_t end = time == UINT32_MAX ? stretch->access_count : done->access;
    while (end < stretch->access_count && stretch->times[end] <= time)
        end++;
    if (!find_pairs(traffic, stretch, done->access, end, found))
        return false;
    count_accesses(stretch, done->access, end, found);
    done->access = end;
    for (; done->hole < stretch->hole_count && stretch->holes[done->hole].access < end;
         done->hole++) {
        const struct trace_holes *holes = &stretch->holes[done->hole];
        found[holes->access]->bytes -=
            shape_size(stretch->shapes[holes->access]) - __builtin_popcountll(holes->active);
    }
    const struct cache_misses list = *misses;
    size_t next = done->miss;
    for (; next < list.count && list.items[next].access < end; next++) {
        size_t slot = found[list.items[next].access] - traffic->pairs;
        traffic->misses[slot].by_depth[list.items[next].levels - 1]++;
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
    if (!misses.count || !loop->lane_count)
        return;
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
            uint32_t object = shadow_at(&traffic->layout->shadow, address_in(lane, iteration));
            sums = &traffic->misses[slot_of(traffic, key_of(lane->site, object)) - traffic->pairs];
        }
        sums->by_depth[miss->levels - 1]++;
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
    count_loop_misses(traffic, loop, objects, misses);
    return true;
}
