#include "analysis/reuse/counts.h"

enum { CHUNK = 256 }; /* touches whose counters are found before any is added to */

typedef int32_t eight_signed __attribute__((vector_size(32)));
typedef float eight_floats __attribute__((vector_size(32)));

#define ALL_COUNTERS(counts)                                                                       \
    {                                                                                              \
        &(counts)->sites, &(counts)->distances, &(counts)->sampled_distances                       \
    }

void reuse_counts_init(struct reuse_counts *counts, struct budget *budget, bool is_tuned)
{
    struct counter_array *all[] = ALL_COUNTERS(counts);
    for (size_t i = 0; i < LENGTH_OF(all); i++)
        address_map_init(&all[i]->carries, budget, sizeof(uint64_t), 1);
    counts->headroom = UINT32_MAX;
    counts->budget = budget;
    counts->is_tuned = is_tuned;
}

void reuse_counts_free(struct reuse_counts *counts)
{
    struct counter_array *all[] = ALL_COUNTERS(counts);
    for (size_t i = 0; i < LENGTH_OF(all); i++) {
        budget_give_back(counts->budget, all[i]->lows, all[i]->count * sizeof *all[i]->lows);
        address_map_free(&all[i]->carries);
    }
}

/* Grows by little, as there is a counter for every line, and large blocks are not copied. */
static bool reserve(struct budget *budget, struct counter_array *counters, size_t count)
{
    if (count <= counters->count)
        return true;
    count += count / 8 + 1024;
    uint32_t *lows =
        budget_grow(budget, counters->lows, counters->count * sizeof *lows, count * sizeof *lows);
    if (!lows)
        return false;
    counters->lows = lows;
    counters->count = count;
    return true;
}

bool reuse_counts_grow(struct reuse_counts *counts, uint32_t sites)
{
    return sites <= UINT32_MAX / REUSE_BUCKETS &&
           reserve(counts->budget, &counts->sites, (size_t)sites * REUSE_BUCKETS);
}

void reuse_counters_read(const struct counter_array *counters, size_t first, size_t count,
                         uint64_t *values)
{
    for (size_t i = first; i < first + count; i++) {
        const uint64_t *carried =
            counters->carries.leaf_count ? address_map_find(&counters->carries, i) : NULL;
        *values++ = (i < counters->count ? counters->lows[i] : 0) + (carried ? *carried : 0);
    }
}

/* Brings every counter below 2^31. */
static bool carry(struct counter_array *counters)
{
    for (size_t i = 0; i < counters->count; i++) {
        if (counters->lows[i] <= INT32_MAX)
            continue;
        uint64_t *carried = address_map_get(&counters->carries, i);
        if (!carried)
            return false;
        *carried += counters->lows[i];
        counters->lows[i] = 0;
    }
    return true;
}

/* Makes sure that no counter overflows with so many more touches, so that none need be checked. */
static bool take_headroom(struct reuse_counts *counts, uint32_t touches)
{
    if (touches > counts->headroom) {
        if (!carry(&counts->sites) || !carry(&counts->distances) ||
            !carry(&counts->sampled_distances))
            return false;
        counts->headroom = INT32_MAX;
    }
    counts->headroom -= touches;
    return true;
}

/* A bucket is the exponent of the distance as a float. Clearing the second bit keeps that from
 * being rounded up, and a first touch converts as a negative number, with a bit above the exponent.
 */
ALWAYS_INLINE void find_counters(const uint32_t *distances, const uint32_t *sites, size_t count,
                                 bool is_near, uint32_t *buckets, uint32_t *of_sites)
{
    for (size_t i = 0; i < count; i += 8) {
        const eight_halves distance = *(const eight_halves *)&distances[i];
        const eight_floats real = __builtin_convertvector(
            (eight_signed)(distance & ~(distance >> 1 & (is_near ? 0 : UINT32_MAX))), eight_floats);
        eight_signed bucket = (eight_signed)((eight_halves)real >> 23) - 126;
        bucket &= bucket > 0;
        if (!is_near)
            bucket ^= (bucket ^ REUSE_COLD_BUCKET) & (bucket > REUSE_COLD_BUCKET);
        *(eight_halves *)&buckets[i] = (eight_halves)bucket;
        *(eight_halves *)&of_sites[i] =
            *(const eight_halves *)&sites[i] * REUSE_BUCKETS + (eight_halves)bucket;
    }
}

ALWAYS_INLINE void add_list(struct reuse_counts *counts, const struct reuse_list *list,
                            bool is_near, uint32_t weight)
{
    uint32_t *by_site = counts->sites.lows, *by_distance = counts->distances.lows;
    for (size_t first = 0; first < list->count; first += CHUNK) {
        const size_t count = list->count - first < CHUNK ? list->count - first : CHUNK;
        const uint32_t *distances = list->distances + first;
        uint32_t buckets[CHUNK], of_sites[CHUNK];
        find_counters(distances, list->sites + first, count, is_near, buckets, of_sites);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            by_site[of_sites[i]] += weight;
            if (is_near) {
                counts->near[distances[i]] += weight;
                continue;
            }
            counts->totals.buckets[buckets[i]] += weight;
            if (distances[i] != REUSE_COLD)
                by_distance[distances[i]] += weight;
        }
    }
}

ALWAYS_INLINE void add_all(struct reuse_counts *counts, const struct reuses *reuses,
                           uint32_t weight)
{
    add_list(counts, &reuses->near, true, weight);
    add_list(counts, &reuses->far, false, weight);
}

REUSE_TUNED static void add_all_tuned(struct reuse_counts *counts, const struct reuses *reuses,
                                      uint32_t weight)
{
    add_all(counts, reuses, weight);
}

bool reuse_counts_add_all(struct reuse_counts *counts, const struct reuses *reuses, size_t lines,
                          uint32_t weight)
{
    if (!reserve(counts->budget, &counts->distances, lines) ||
        !take_headroom(counts, (reuses->near.count + reuses->far.count) * weight))
        return false;
    if (counts->is_tuned)
        add_all_tuned(counts, reuses, weight);
    else
        add_all(counts, reuses, weight);
    return true;
}

/* The distance is in units of 2^unit_bits lines. */
static bool add_far(struct reuse_counts *counts, struct counter_array *distances,
                    unsigned unit_bits, size_t site, uint32_t distance, uint32_t times)
{
    const bool is_cold = distance == REUSE_COLD;
    if (!(is_cold || reserve(counts->budget, distances, distance + 1)) ||
        !take_headroom(counts, times))
        return false;
    const unsigned bucket =
        is_cold ? REUSE_COLD_BUCKET : reuse_bucket((uint64_t)distance << unit_bits);
    counts->sites.lows[site * REUSE_BUCKETS + bucket] += times;
    counts->totals.buckets[bucket] += times;
    if (!is_cold)
        distances->lows[distance] += times;
    return true;
}

bool reuse_counts_add(struct reuse_counts *counts, uint32_t site, uint32_t distance, uint32_t times)
{
    if (distance >= REUSE_NEAR)
        return add_far(counts, &counts->distances, 0, site, distance, times);
    if (!take_headroom(counts, times))
        return false;
    counts->sites.lows[(size_t)site * REUSE_BUCKETS + reuse_bucket(distance)] += times;
    counts->near[distance] += times;
    return true;
}

bool reuse_counts_add_sampled(struct reuse_counts *counts, uint32_t site, uint32_t distance)
{
    return add_far(counts, &counts->sampled_distances, REUSE_SAMPLE_BITS, site, distance,
                   REUSE_SAMPLE_RATE);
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
