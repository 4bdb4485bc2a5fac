/* A touch's gap is how many stamps back its line's previous stamp lies. Its distance is the gap
 * less one, less the touches in between whose own previous stamps lie in between too. For gaps up
 * to REACH, that is found by comparing bytes, for 32 touches at a time. */
#include "analysis/reuse/recent.h"

#ifdef __x86_64__
#include <string.h>

#include "analysis/reuse/compress.h"

enum { LANES = 32, REACH = 16, TOO_FAR = INT8_MAX };

typedef int8_t gap_vector __attribute__((vector_size(LANES), may_alias, aligned(1)));
typedef uint8_t place_vector __attribute__((vector_size(LANES), may_alias, aligned(1)));

static const place_vector lane_numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                          11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                          22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

/* At most TOO_FAR. */
REUSE_TUNED ALWAYS_INLINE gap_vector gaps_of(const uint32_t *previous, uint32_t first_stamp)
{
    const eight_halves stamps = (eight_halves){0, 1, 2, 3, 4, 5, 6, 7} + first_stamp;
    __m256i gaps[4];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++)
        gaps[i] = _mm256_min_epu32((__m256i)(stamps + 8 * i - ((const eight_halves *)previous)[i]),
                                   _mm256_set1_epi32(TOO_FAR));
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(gaps[0], gaps[1]),
                                             _mm256_packs_epi32(gaps[2], gaps[3]));
    return (gap_vector)_mm256_permutevar8x32_epi32(bytes,
                                                   _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* A recent reuse gets its gap, and the place of its previous stamp, modulo 256. Any other touch
 * gets TOO_FAR and its own place, as does one whose previous stamp is before the first. */
REUSE_TUNED ALWAYS_INLINE void find_gaps(const struct division *touches, size_t count, int8_t *gaps,
                                         uint8_t *sources)
{
    const gap_vector reach = (gap_vector){0} + REACH;
    gap_vector limits = (gap_vector)_mm256_min_epi8((__m256i)lane_numbers, (__m256i)reach);
    place_vector places = lane_numbers;
    for (size_t i = 0; i < count; i += LANES, places += LANES, limits = reach) {
        const gap_vector gap = gaps_of(touches->previous + i, touches->first_stamp + i);
        const gap_vector is_far = gap > limits;
        *(gap_vector *)&gaps[i] = gap | (is_far & TOO_FAR);
        *(place_vector *)&sources[i] = places - (place_vector)(gap & ~is_far);
    }
    *(place_vector *)&sources[count] = places;
}

REUSE_TUNED ALWAYS_INLINE gap_vector distances_of(const int8_t *gaps)
{
    gap_vector room = *(const gap_vector *)gaps - 1, distances = room;
#pragma GCC unroll 32
    for (int back = 1; back < REACH - 1; back++, room -= 1)
        distances +=
            (gap_vector)_mm256_cmpgt_epi8((__m256i)room, *(const __m256i_u *)(gaps - back));
    return distances;
}

REUSE_TUNED ALWAYS_INLINE uint32_t killed_among(const uint8_t *sources, size_t first)
{
    const place_vector places = lane_numbers + (uint8_t)first;
    gap_vector killed = {0};
#pragma GCC unroll 32
    for (size_t on = 1; on <= REACH; on++)
        killed |= *(const place_vector *)&sources[first + on] == places;
    return _mm256_movemask_epi8((__m256i)killed);
}

REUSE_TUNED void reuse_take_recent(const struct division *touches, struct reuse_list *list,
                                   struct not_recent *rest)
{
    const uint32_t *previous = touches->previous, *all_sites = touches->sites;
    const size_t count = touches->count & -LANES, tail = touches->count - count;
    _Alignas(LANES) int8_t padded_gaps[LANES + REUSE_GROUP], *gaps = padded_gaps + LANES;
    _Alignas(LANES) uint8_t sources[REUSE_GROUP + LANES];
    memset(padded_gaps, TOO_FAR, LANES);
    find_gaps(touches, count, gaps, sources);
    size_t listed = list->count, left = 0;
    for (size_t first = 0; first < count; first += LANES) {
        const gap_vector distances = distances_of(gaps + first);
        uint32_t are_far = _mm256_movemask_epi8((__m256i)(*(gap_vector *)&gaps[first] > REACH));
        rest->killed[first / LANES] = killed_among(sources, first);
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i += 8, are_far >>= 8) {
            const size_t mask = are_far & 255;
            const eight_halves sites = *(const eight_halves *)&all_sites[first + i];
            const __m256i eight =
                _mm256_cvtepu8_epi32(_mm_loadu_si64((const int8_t *)&distances + i));
            compress_pairs(mask ^ 255, (eight_halves)eight, sites, list->distances + listed,
                           list->sites + listed);
            compress_pairs(mask, *(const eight_halves *)&previous[first + i], sites,
                           rest->previous + left, rest->sites + left);
            listed += 8 - __builtin_popcountll(mask);
            left += __builtin_popcountll(mask);
        }
    }
    memcpy(rest->previous + left, previous + count, tail * sizeof *previous);
    memcpy(rest->sites + left, all_sites + count, tail * sizeof *all_sites);
    rest->count = left + tail;
    list->count = listed;
}
#endif
