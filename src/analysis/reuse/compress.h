/* For the tuned code: keeps the elements of a vector that a mask chooses. */
#pragma once

#include <immintrin.h>

#include "analysis/reuse/tuning.h"

/* For each mask, the places of its set bits, a byte each. (divide.c) */
extern const uint64_t reuse_set_bits[256] __attribute__((visibility("hidden")));

/* Writes eight of each, of which the chosen ones come first. */
REUSE_TUNED ALWAYS_INLINE void compress_pairs(size_t mask, eight_halves values, eight_halves sites,
                                              uint32_t *to_values, uint32_t *to_sites)
{
    const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(&reuse_set_bits[mask]));
    *(__m256i_u *)to_values = _mm256_permutevar8x32_epi32((__m256i)values, order);
    *(__m256i_u *)to_sites = _mm256_permutevar8x32_epi32((__m256i)sites, order);
}
