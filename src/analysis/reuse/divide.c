#include "analysis/reuse/divide.h"

static void divide(const struct division *division, size_t first, struct reuses *reuses)
{
    struct reuse_list *near = &reuses->near, *far = &reuses->far;
    size_t near_count = near->count, far_count = far->count;
    for (size_t i = first; i < division->count; i++) {
        const uint32_t stamp = division->previous[i];
        const bool is_near = stamp >= division->near_start;
        near->distances[near_count] = (stamp - division->near_start) |
                                      (uint32_t)(division->first_stamp + i - 1 - stamp) << 16;
        far->distances[far_count] = stamp;
        near->sites[near_count] = far->sites[far_count] = division->sites[i];
        near_count += is_near;
        far_count += !is_near;
    }
    near->count = near_count;
    far->count = far_count;
}

#ifdef __x86_64__
#include <immintrin.h>

/* For each mask, the places of its set bits, a byte each. */
#define PLACE(m, bit)                                                                              \
    ((uint64_t)(((m) >> (bit)&1) * (bit)) << 8 * __builtin_popcount((m) & ((1 << (bit)) - 1)))
#define PLACES(m)                                                                                  \
    (PLACE(m, 1) | PLACE(m, 2) | PLACE(m, 3) | PLACE(m, 4) | PLACE(m, 5) | PLACE(m, 6) |           \
     PLACE(m, 7))
#define PLACES_4(m) PLACES(m), PLACES((m) + 1), PLACES((m) + 2), PLACES((m) + 3)
#define PLACES_16(m) PLACES_4(m), PLACES_4((m) + 4), PLACES_4((m) + 8), PLACES_4((m) + 12)
#define PLACES_64(m) PLACES_16(m), PLACES_16((m) + 16), PLACES_16((m) + 32), PLACES_16((m) + 48)
static const uint64_t places[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};

REUSE_TUNED REUSE_INLINE void append(struct reuse_list *list, size_t at, size_t mask,
                                     eight_halves values, eight_halves sites)
{
    const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(&places[mask]));
    *(__m256i_u *)&list->distances[at] = _mm256_permutevar8x32_epi32((__m256i)values, order);
    *(__m256i_u *)&list->sites[at] = _mm256_permutevar8x32_epi32((__m256i)sites, order);
}

/* Returns how many touches it has taken. */
REUSE_TUNED static size_t divide_by_eights(struct division division, struct reuses *reuses)
{
    size_t i = 0, near_count = reuses->near.count, far_count = reuses->far.count;
    eight_halves latest = (eight_halves){0, 1, 2, 3, 4, 5, 6, 7} + (division.first_stamp - 1);
    for (; i + 8 <= division.count; i += 8, latest += 8) {
        const eight_halves stamps = *(const eight_halves *)&division.previous[i];
        const eight_halves sites = *(const eight_halves *)&division.sites[i];
        const size_t is_near = _mm256_movemask_ps((__m256)(stamps >= division.near_start));
        append(&reuses->near, near_count, is_near,
               (stamps - division.near_start) | (latest - stamps) << 16, sites);
        append(&reuses->far, far_count, is_near ^ 255, stamps, sites);
        near_count += __builtin_popcountll(is_near);
        far_count += 8 - __builtin_popcountll(is_near);
    }
    reuses->near.count = near_count;
    reuses->far.count = far_count;
    return i;
}
#else
#define divide_by_eights(division, reuses) 0
#endif

void reuse_divide(const struct division *division, struct reuses *reuses, bool is_tuned)
{
    divide(division, is_tuned ? divide_by_eights(*division, reuses) : 0, reuses);
}
