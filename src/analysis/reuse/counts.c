#include "analysis/reuse/counts.h"

void reuse_counts_init(struct reuse_counts *counts, struct budget *budget, bool is_tuned)
{
    address_map_init(&counts->distances, budget, sizeof(uint32_t), REUSE_PAGE_BITS);
    address_map_init(&counts->sampled_distances, budget, sizeof(uint32_t), REUSE_PAGE_BITS);
    address_map_init(&counts->carries, budget, sizeof(uint64_t), 1);
    counts->budget = budget;
    counts->is_tuned = is_tuned;
}

void reuse_counts_free(struct reuse_counts *counts)
{
    table_free(counts->budget, &counts->sites);
    address_map_free(&counts->distances);
    address_map_free(&counts->sampled_distances);
    address_map_free(&counts->carries);
}

static uint64_t carry_key(enum reuse_counter kind, uint64_t index)
{
    return (uint64_t)kind << 62 | index;
}

uint64_t reuse_counts_value(const struct reuse_counts *counts, enum reuse_counter kind,
                            uint64_t index, uint32_t low)
{
    const uint64_t *carried = address_map_find(&counts->carries, carry_key(kind, index));
    return low + (carried ? *carried : 0);
}

/* Moves what a counter holds into its carry, which leaves its value as it is. */
__attribute__((cold)) static bool carry(struct reuse_counts *counts, enum reuse_counter kind,
                                        uint64_t index, uint32_t *low)
{
    uint64_t *carried = address_map_get(&counts->carries, carry_key(kind, index));
    if (!carried)
        return false;
    *carried += *low;
    *low = 0;
    return true;
}

REUSE_INLINE bool make_room(struct reuse_counts *counts, enum reuse_counter kind, uint64_t index,
                            uint32_t *low, uint32_t times)
{
    return __builtin_expect(*low <= UINT32_MAX - times, 1) || carry(counts, kind, index, low);
}

REUSE_INLINE bool add_to_site(struct reuse_counts *counts, uint32_t *table, size_t site,
                              unsigned bucket, uint32_t times)
{
    size_t index = site * REUSE_BUCKETS + bucket;
    if (!make_room(counts, COUNTER_OF_SITE, index, &table[index], times))
        return false;
    table[index] += times;
    return true;
}

REUSE_INLINE bool add_near(struct reuse_counts *counts, uint32_t *table, uint32_t site,
                           uint32_t distance, uint32_t times)
{
    if (!add_to_site(counts, table, site, reuse_bucket(distance), times))
        return false;
    counts->near[distance] += times;
    return true;
}

REUSE_INLINE bool add_far(struct reuse_counts *counts, enum reuse_counter kind, uint32_t site,
                          uint32_t distance, uint32_t times)
{
    const bool is_sampled = kind == COUNTER_OF_SAMPLED_DISTANCE;
    unsigned bucket = REUSE_COLD_BUCKET;
    uint32_t *low = NULL;
    if (distance != REUSE_COLD) {
        bucket = reuse_bucket((uint64_t)distance << (is_sampled ? REUSE_SAMPLE_BITS : 0));
        low = address_map_leaf(is_sampled ? &counts->sampled_distances : &counts->distances,
                               distance);
        if (!low)
            return false;
        low += distance % REUSE_PAGE;
        if (!make_room(counts, kind, distance, low, times))
            return false;
    }
    if (!add_to_site(counts, counts->sites.items, site, bucket, times))
        return false;
    if (low)
        *low += times;
    counts->totals.buckets[bucket] += times;
    return true;
}

REUSE_INLINE bool add_all(struct reuse_counts *counts, const struct reuses *reuses,
                          const uint32_t *sites)
{
    uint32_t *table = counts->sites.items;
    for (const struct reuse *r = reuses->near, *end = r + reuses->near_count; r < end; r++)
        if (!add_near(counts, table, sites[r->touch], r->distance, 1))
            return false;
    for (const struct reuse *r = reuses->far, *end = r + reuses->far_count; r < end; r++)
        if (!add_far(counts, COUNTER_OF_DISTANCE, sites[r->touch], r->distance, 1))
            return false;
    return true;
}

REUSE_TUNED static bool add_all_tuned(struct reuse_counts *counts, const struct reuses *reuses,
                                      const uint32_t *sites)
{
    return add_all(counts, reuses, sites);
}

bool reuse_counts_add_all(struct reuse_counts *counts, const struct reuses *reuses,
                          const uint32_t *sites)
{
    return counts->is_tuned ? add_all_tuned(counts, reuses, sites) : add_all(counts, reuses, sites);
}

bool reuse_counts_add(struct reuse_counts *counts, uint32_t site, uint32_t distance, uint32_t times)
{
    return distance < REUSE_NEAR ? add_near(counts, counts->sites.items, site, distance, times)
                                 : add_far(counts, COUNTER_OF_DISTANCE, site, distance, times);
}

bool reuse_counts_add_sampled(struct reuse_counts *counts, uint32_t site, uint32_t distance)
{
    return add_far(counts, COUNTER_OF_SAMPLED_DISTANCE, site, distance, REUSE_SAMPLE_RATE);
}

/* With --phases this runs after every interval, so it adds eight counts at a time. */
static uint64_t sum_near(const uint64_t *near, size_t count)
{
    uint64_t sums[8] = {0}, sum = 0;
    for (size_t i = 0; i + 8 <= count; i += 8)
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++)
            sums[k] += near[i + k];
    for (size_t k = 0; k < 8; k++)
        sum += sums[k] + (k < count % 8 ? near[k] : 0);
    return sum;
}

void reuse_counts_totals(const struct reuse_counts *counts, struct reuse_totals *totals)
{
    *totals = counts->totals;
    totals->buckets[0] += counts->near[0];
    for (size_t first = 1, b = 1; first < REUSE_NEAR; first *= 2, b++)
        totals->buckets[b] += sum_near(&counts->near[first], first);
}
