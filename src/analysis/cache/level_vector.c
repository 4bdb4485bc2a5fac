/* A level with short names, in AVX2. One compare finds a line among eight ways, and one rotation
 * and a blend move it to the front, so no branch depends on whether it hit. */
#include "analysis/cache/level.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define TUNED __attribute__((target("avx2,bmi,bmi2")))
#define INLINED TUNED __attribute__((always_inline)) static inline

enum { MOST_VECTORS = CACHE_MOST_VECTOR_WAYS / CACHE_VECTOR_WAYS };
/* Larger tag arrays do not stay in the host's first-level cache. */
enum { LEAST_PREFETCHED_BYTES = 16 << 10 };

/* Read from the middle less n, this selects the lanes after the nth. */
static const int32_t staying[2 * CACHE_MOST_VECTOR_WAYS] = {
    [CACHE_MOST_VECTOR_WAYS... 2 * CACHE_MOST_VECTOR_WAYS - 1] = -1};

bool cache_has_vectors(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2");
}

/* A bit for the way that holds the line. */
INLINED uint32_t find(const __m256i *set, unsigned vectors, uint32_t tag)
{
    const __m256i dirty = _mm256_set1_epi32(TOUCH_WRITES);
    const __m256i wanted = _mm256_set1_epi32((int)tag) | dirty;
    uint32_t found = 0;
    for (unsigned v = 0; v < vectors; v++)
        found |= (uint32_t)_mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(set[v] | dirty, wanted))
                 << v * CACHE_VECTOR_WAYS;
    return found;
}

/* Puts the tag first, and moves the ways before `way` back by one. */
INLINED void move_to_front(__m256i *set, unsigned vectors, size_t way, uint32_t tag)
{
    const __m256i rotation = _mm256_setr_epi32(7, 0, 1, 2, 3, 4, 5, 6);
    const __m256i *stays = (const __m256i *)&staying[CACHE_MOST_VECTOR_WAYS - 1 - way];
    __m256i carried = _mm256_castsi128_si256(_mm_cvtsi32_si128((int)tag));
    for (unsigned v = 0; v < vectors; v++) {
        __m256i rotated = _mm256_permutevar8x32_epi32(set[v], rotation);
        set[v] = _mm256_blendv_epi8(_mm256_blend_epi32(rotated, carried, 1), set[v],
                                    _mm256_loadu_si256(stays + v));
        carried = rotated;
    }
}

/* For a touch that fetches nothing. Returns whether it goes on. */
static inline bool amend(uint32_t *set, uint32_t ways, uint32_t found,
                         const struct cache_touch *touch)
{
    if (!found)
        return true;
    unsigned way = __builtin_ctz(found);
    if (touch->origin & TOUCH_BYPASSES) {
        for (; way + 1 < ways; way++)
            set[way] = set[way + 1];
        set[way] = 0;
        return true;
    }
    bool was_clean = !(set[way] & TOUCH_WRITES);
    set[way] |= TOUCH_WRITES;
    return was_clean;
}

INLINED size_t take(const struct cache_level *given, struct cache_touch *touches, size_t count,
                    unsigned vectors, bool is_power_of_two, bool prefetches)
{
    struct cache_level level = *given;
    if (is_power_of_two)
        level.reciprocal = 0;
    __m256i *tags = level.tags;
    const uint32_t last_way = 1U << (level.ways - 1);
    struct cache_touch *kept = touches;
    for (const struct cache_touch *at = touches; at < touches + count; at++) {
        if (prefetches)
            __builtin_prefetch(tags + cache_set_of(&level, at[CACHE_LOOKAHEAD].key) * vectors);
        struct cache_touch touch = *at;
        __m256i *set = tags + cache_set_of(&level, touch.key) * vectors;
        uint32_t found = find(set, vectors, touch.tag);
        if (__builtin_expect(touch.origin & TOUCH_FOUND, 0)) {
            *kept = touch;
            kept += amend((uint32_t *)set, level.ways, found, &touch);
            continue;
        }
        size_t way = _tzcnt_u32(found | last_way);
        uint32_t hit = found != 0, was_dirty = ((const uint32_t *)set)[way] & hit;
        move_to_front(set, vectors, way, touch.tag | was_dirty);
        touch.tag &= ~was_dirty;
        touch.origin |= hit;
        *kept = touch;
        kept += (touch.tag | ~hit) & 1;
    }
    return kept - touches;
}

/* Each common case gets a loop of its own. */
INLINED size_t take_by_sets(const struct cache_level *level, struct cache_touch *touches,
                            size_t count, unsigned vectors)
{
    if (level->reciprocal)
        return take(level, touches, count, vectors, false, true);
    if (level->bytes >= LEAST_PREFETCHED_BYTES)
        return take(level, touches, count, vectors, true, true);
    return take(level, touches, count, vectors, true, false);
}

TUNED size_t cache_level_take_short(const struct cache_level *level, struct cache_touch *touches,
                                    size_t count)
{
    switch (cache_short_stride(level->ways) / CACHE_VECTOR_WAYS) {
    case 1:
        return take_by_sets(level, touches, count, 1);
    case 2:
        return take_by_sets(level, touches, count, 2);
    case 3:
        return take_by_sets(level, touches, count, 3);
    default:
        return take_by_sets(level, touches, count, MOST_VECTORS);
    }
}

#else

bool cache_has_vectors(void)
{
    return false;
}

size_t cache_level_take_short(const struct cache_level *level, struct cache_touch *touches,
                              size_t count)
{
    return cache_level_take(level, touches, count);
}

#endif
