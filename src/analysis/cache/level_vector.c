/* A level with short names, in AVX2. One compare finds a line among eight ways, and one rotation
 * and a blend move it to the front, so no branch depends on whether it hit. */
#include "analysis/cache/level.h"

#if defined(__x86_64__)

#include <immintrin.h>
#include <string.h>

#define TUNED __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINED TUNED __attribute__((always_inline)) static inline

/* Larger tag arrays do not stay in the host's first-level cache. */
enum { LEAST_PREFETCHED_BYTES = 16 << 10 };

/* Read from the middle less n, this selects the lanes after the nth. */
static const int32_t staying[2 * CACHE_MOST_VECTOR_WAYS] = {
    [CACHE_MOST_VECTOR_WAYS... 2 * CACHE_MOST_VECTOR_WAYS - 1] = -1};

INLINED __m256i have_one_line(__m256i tags, __m256i others)
{
    const __m256i dirty = _mm256_set1_epi32(TOUCH_WRITES);
    return _mm256_cmpeq_epi32(tags | dirty, others | dirty);
}

/* A bit for the way that holds the line. */
INLINED uint32_t find(const __m256i *set, unsigned vectors, __m256i tag)
{
    uint32_t found = 0;
    for (unsigned v = 0; v < vectors; v++)
        found |= (uint32_t)_mm256_movemask_ps((__m256)have_one_line(set[v], tag))
                 << v * CACHE_VECTOR_WAYS;
    return found;
}

/* Both put the tag first, dirty if its line was, and move the ways before that line's back by one.
 * They return the tag that was there, or the last way's after a miss. */

INLINED uint32_t fetch_in_one(__m256i *set, uint32_t found, uint32_t tag, __m256i used)
{
    /* By the way that hit, or 8: where each way comes from, and which of its bits stay. */
    static const struct {
        _Alignas(32) int32_t from[CACHE_VECTOR_WAYS], bits[CACHE_VECTOR_WAYS];
    } moves[CACHE_VECTOR_WAYS + 1] = {
        {{0, 1, 2, 3, 4, 5, 6, 7}, {1, -1, -1, -1, -1, -1, -1, -1}},
        {{1, 0, 2, 3, 4, 5, 6, 7}, {1, -1, -1, -1, -1, -1, -1, -1}},
        {{2, 0, 1, 3, 4, 5, 6, 7}, {1, -1, -1, -1, -1, -1, -1, -1}},
        {{3, 0, 1, 2, 4, 5, 6, 7}, {1, -1, -1, -1, -1, -1, -1, -1}},
        {{4, 0, 1, 2, 3, 5, 6, 7}, {1, -1, -1, -1, -1, -1, -1, -1}},
        {{5, 0, 1, 2, 3, 4, 6, 7}, {1, -1, -1, -1, -1, -1, -1, -1}},
        {{6, 0, 1, 2, 3, 4, 5, 7}, {1, -1, -1, -1, -1, -1, -1, -1}},
        {{7, 0, 1, 2, 3, 4, 5, 6}, {1, -1, -1, -1, -1, -1, -1, -1}},
        {{7, 0, 1, 2, 3, 4, 5, 6}, {0, -1, -1, -1, -1, -1, -1, -1}},
    };
    size_t way = _tzcnt_u32(found | 1 << CACHE_VECTOR_WAYS);
    __m256i moved = _mm256_permutevar8x32_epi32(*set, *(const __m256i *)moves[way].from);
    *set = (moved & used & *(const __m256i *)moves[way].bits) |
           _mm256_zextsi128_si256(_mm_cvtsi32_si128((int)tag));
    return _mm256_cvtsi256_si32(moved);
}

INLINED uint32_t fetch_in_several(__m256i *set, unsigned vectors, size_t way, __m256i tag)
{
    const __m256i rotation = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    const __m256i *stays = (const __m256i *)&staying[CACHE_MOST_VECTOR_WAYS - 1 - way];
    uint32_t met = ((const uint32_t *)set)[way];
    __m256i old = _mm256_set1_epi32((int)met), carried = tag | (old & have_one_line(old, tag));
    for (unsigned v = 0; v < vectors; v++) {
        __m256i rotated = _mm256_permutevar8x32_epi32(set[v], rotation);
        __m256i moved = _mm256_blend_epi32(rotated, carried, 1);
        set[v] = moved ^ ((moved ^ set[v]) & _mm256_loadu_si256(stays + v));
        carried = rotated;
    }
    return met;
}

/* For a touch that fetches nothing. Returns the old tag of a line that stays, or 0. */
static inline uint32_t amend(uint32_t *set, uint32_t ways, uint32_t found, uint32_t origin)
{
    if (!found)
        return 0;
    unsigned way = __builtin_ctz(found);
    uint32_t old = set[way];
    set[way] |= TOUCH_WRITES;
    if (!(origin & TOUCH_BYPASSES))
        return old;
    for (; way + 1 < ways; way++)
        set[way] = set[way + 1];
    set[way] = 0;
    return 0;
}

/* Gives each touch the tag that it met: its line's, or another if it missed. */
INLINED void simulate(const struct cache_level *level, const struct cache_touches *touches,
                      const uint32_t *sets, uint32_t *met, unsigned vectors, bool prefetches)
{
    __m256i *tags = level->tags;
    const uint32_t ways = level->ways, last_way = 1U << (ways - 1);
    const __m256i used = ~_mm256_loadu_si256((const void *)&staying[CACHE_MOST_VECTOR_WAYS - ways]);
    for (size_t i = 0, count = touches->count; i < count; i++) {
        if (prefetches)
            __builtin_prefetch(tags + (size_t)sets[i + CACHE_LOOKAHEAD] * vectors);
        __m256i *set = tags + (size_t)sets[i] * vectors;
        __m256i tag = _mm256_set1_epi32((int)touches->tags[i]);
        uint32_t found = find(set, vectors, tag);
        if (__builtin_expect(touches->origins[i] & TOUCH_FETCHES_NOTHING, 0)) {
            met[i] = amend((uint32_t *)set, ways, found, touches->origins[i]);
            continue;
        }
        met[i] = vectors == 1 ? fetch_in_one(set, found, touches->tags[i], used)
                              : fetch_in_several(set, vectors, _tzcnt_u32(found | last_way), tag);
    }
}

/* Each common case gets a loop of its own. */
INLINED void simulate_any(const struct cache_level *level, const struct cache_touches *touches,
                          const uint32_t *sets, uint32_t *met)
{
    unsigned vectors = cache_short_stride(level->ways) / CACHE_VECTOR_WAYS;
    if (vectors == 1 && level->bytes < LEAST_PREFETCHED_BYTES)
        simulate(level, touches, sets, met, 1, false);
    else if (vectors == 1)
        simulate(level, touches, sets, met, 1, true);
    else if (vectors == 2)
        simulate(level, touches, sets, met, 2, true);
    else
        simulate(level, touches, sets, met, vectors, true);
}

/* A name has the low bits of its line. */
INLINED void find_sets(const struct cache_level *given, const struct cache_touches *touches,
                       const struct short_names *names, uint32_t *sets)
{
    const struct cache_level level = *given;
    size_t count = touches->count;
    if (level.reciprocal || level.sets > 1 << ZONE_LINE_BITS) {
        for (size_t i = 0; i < count; i++)
            sets[i] = cache_set_of(&level, short_names_line(names, touches->tags[i]));
    } else {
        for (size_t i = 0; i < count; i += 8)
            *(__m256i *)&sets[i] = _mm256_srli_epi32(*(const __m256i *)&touches->tags[i], 1) &
                                   _mm256_set1_epi32((int)level.sets - 1);
    }
    memset(sets + count, 0, CACHE_LOOKAHEAD * sizeof *sets);
}

/* For each choice among four lanes, the numbers of the chosen, four bits each. */
static const uint16_t packings[16] = {0x0, 0x0,  0x1,  0x10,  0x2,  0x20,  0x21,  0x210,
                                      0x3, 0x30, 0x31, 0x310, 0x32, 0x320, 0x321, 0x3210};

/* The permutation that brings the chosen of eight lanes to the front. */
INLINED __m256i packing_of(uint32_t chosen)
{
    uint32_t low = chosen % 16, high = packings[chosen / 16] + 0x4444;
    return _mm256_srlv_epi32(
        _mm256_set1_epi32((int)(packings[low] | high << 4 * __builtin_popcount(low))),
        _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}

INLINED void keep_unsettled(struct cache_touches *touches, const uint32_t *met)
{
    _Static_assert(TOUCH_FOUND == 1 && TOUCH_WRITES == 1, "both are the lowest bit");
    const __m256i lowest = _mm256_set1_epi32(1);
    size_t kept = 0;
    for (size_t i = 0, count = touches->count; i < count; i += 8) {
        __m256i tag = *(const __m256i *)&touches->tags[i], old = *(const __m256i *)&met[i];
        __m256i hit = have_one_line(old, tag) & lowest;
        __m256i origin = *(const __m256i *)&touches->origins[i] | hit;
        tag &= ~(old & hit);
        uint32_t chosen = _mm256_movemask_ps((__m256)_mm256_slli_epi32(tag | ~origin, 31));
        chosen = _bzhi_u32(chosen, count - i < 8 ? count - i : 8);
        __m256i packing = packing_of(chosen);
        _mm256_storeu_si256((void *)&touches->tags[kept],
                            _mm256_permutevar8x32_epi32(tag, packing));
        _mm256_storeu_si256((void *)&touches->origins[kept],
                            _mm256_permutevar8x32_epi32(origin, packing));
        kept += __builtin_popcount(chosen);
    }
    touches->count = kept;
}

TUNED void cache_level_take_short(const struct cache_level *level, struct cache_touches *touches,
                                  const struct short_names *names)
{
    _Alignas(64) uint32_t sets[CACHE_BATCH_ROOM + CACHE_BATCH_SLACK], met[CACHE_BATCH_ROOM];
    find_sets(level, touches, names, sets);
    simulate_any(level, touches, sets, met);
    keep_unsettled(touches, met);
}

#endif
