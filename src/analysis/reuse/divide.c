#include "analysis/reuse/divide.h"

/* A struct near_touch, for one touch or a vector of them. */
#define NEAR_FIELDS(offset, between) (((offset)&63) | ((offset)&0x7c0) << 5 | (between) << 16)
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the fields are written as one number");

static void divide(const struct division *division, size_t first, struct reuses *reuses)
{
    struct reuse_list *near = &reuses->near, *far = &reuses->far;
    size_t near_count = near->count, far_count = far->count;
    for (size_t i = first; i < division->count; i++) {
        const uint32_t stamp = division->previous[i];
        const bool is_near = stamp >= division->near_start;
        near->distances[near_count] = NEAR_FIELDS(
            stamp - division->near_start, (uint32_t)(division->first_stamp + i - 1 - stamp));
        far->distances[far_count] = stamp;
        near->sites[near_count] = far->sites[far_count] = division->sites[i];
        near_count += is_near;
        far_count += !is_near;
    }
    near->count = near_count;
    far->count = far_count;
}

#ifdef __x86_64__
#include "analysis/reuse/compress.h"

#define PLACE(m, bit)                                                                              \
    ((uint64_t)(((m) >> (bit)&1) * (bit)) << 8 * __builtin_popcount((m) & ((1 << (bit)) - 1)))
#define PLACES(m)                                                                                  \
    (PLACE(m, 1) | PLACE(m, 2) | PLACE(m, 3) | PLACE(m, 4) | PLACE(m, 5) | PLACE(m, 6) |           \
     PLACE(m, 7))
#define PLACES_4(m) PLACES(m), PLACES((m) + 1), PLACES((m) + 2), PLACES((m) + 3)
#define PLACES_16(m) PLACES_4(m), PLACES_4((m) + 4), PLACES_4((m) + 8), PLACES_4((m) + 12)
#define PLACES_64(m) PLACES_16(m), PLACES_16((m) + 16), PLACES_16((m) + 32), PLACES_16((m) + 48)
const uint64_t reuse_set_bits[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};

/* Returns how many touches it has taken. */
REUSE_TUNED static size_t divide_by_eights(struct division division, struct reuses *reuses)
{
    struct reuse_list *near = &reuses->near, *far = &reuses->far;
    size_t i = 0, near_count = near->count, far_count = far->count;
    eight_halves latest = (eight_halves){0, 1, 2, 3, 4, 5, 6, 7} + (division.first_stamp - 1);
    for (; i + 8 <= division.count; i += 8, latest += 8) {
        const eight_halves stamps = *(const eight_halves *)&division.previous[i];
        const eight_halves sites = *(const eight_halves *)&division.sites[i];
        const size_t is_near = _mm256_movemask_ps((__m256)(stamps >= division.near_start));
        compress_pairs(is_near, NEAR_FIELDS(stamps - division.near_start, latest - stamps), sites,
                       near->distances + near_count, near->sites + near_count);
        compress_pairs(is_near ^ 255, stamps, sites, far->distances + far_count,
                       far->sites + far_count);
        near_count += __builtin_popcountll(is_near);
        far_count += 8 - __builtin_popcountll(is_near);
    }
    near->count = near_count;
    far->count = far_count;
    return i;
}
#else
#define divide_by_eights(division, reuses) 0
#endif

void reuse_divide(const struct division *division, struct reuses *reuses, bool is_tuned)
{
    divide(division, is_tuned ? divide_by_eights(*division, reuses) : 0, reuses);
}
