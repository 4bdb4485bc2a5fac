/* The sieve in AVX2, four candidates at a time. */
#include "analysis/cache/sieve.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define TUNED __attribute__((target("avx2,bmi,bmi2")))

typedef uint64_t four_keys __attribute__((vector_size(32), aligned(8), may_alias));
typedef uint32_t four_origins __attribute__((vector_size(16), aligned(4), may_alias));

/* A bit for each element's top bit. */
TUNED static inline unsigned bits_of(four_keys flags)
{
    return _mm256_movemask_pd((__m256d)flags);
}

TUNED static size_t add_accesses(struct cache_sieve *sieve, const struct trace_stretch *stretch,
                                 size_t first, size_t end)
{
    const four_keys line_bits = (four_keys){0} + sieve->line_bits;
    const uint64_t *addresses = stretch->addresses;
    const uint32_t *shapes = stretch->shapes;
    uint64_t *keys = sieve->candidates.keys + sieve->candidates.count;
    uint32_t *origins = sieve->candidates.origins + sieve->candidates.count;
    four_origins origin = ((four_origins){0, 1, 2, 3} + (uint32_t)first) << TOUCH_SLOT_SHIFT;
    size_t at = first;
    for (; at < end; at += 4, origin += 4 << TOUCH_SLOT_SHIFT) {
        four_keys address = *(const four_keys *)&addresses[at];
        four_keys shape =
            (four_keys)_mm256_cvtepu32_epi64(_mm_loadu_si128((const void *)&shapes[at]));
        four_keys line = (four_keys)_mm256_srlv_epi64((__m256i)address, (__m256i)line_bits);
        four_keys last = (four_keys)_mm256_srlv_epi64(
            (__m256i)(address + (shape & CACHE_ODD_SIZE) - 1), (__m256i)line_bits);
        *(four_keys *)&keys[at - first] = (line + line) | (shape / SHAPE_STORE & TOUCH_WRITES);
        *(four_origins *)&origins[at - first] = origin;
        unsigned plain = bits_of((four_keys)(line == last));
        if (__builtin_expect(plain != 0xf, 0)) {
            at += __builtin_ctz(~plain);
            break;
        }
    }
    at = at < end ? at : end;
    sieve->candidates.count += at - first;
    return at;
}

/* Each iteration overwrites what the last vector of the one before had too many. */
TUNED static inline void add_probes(struct cache_sieve *sieve, const struct cache_probes *probes,
                                    const uint32_t *iterations, size_t count, size_t most)
{
    const __m256i line_bits = _mm256_set1_epi64x(sieve->line_bits);
    const size_t width = probes->count;
    uint64_t *restrict keys = sieve->candidates.keys + sieve->candidates.count;
    uint32_t *restrict origins = sieve->candidates.origins + sieve->candidates.count;
    for (size_t i = 0; i < count; i++, keys += width, origins += width) {
        __m256i iteration = _mm256_set1_epi32((int)iterations[i]);
        four_origins origin = (four_origins)_mm256_castsi256_si128(iteration)
                              << TOUCH_ITERATION_SHIFT;
        for (size_t p = 0; p < most; p += 4) {
            four_keys stride = *(const four_keys *)&probes->strides[p];
            four_keys address =
                *(const four_keys *)&probes->addresses[p] +
                (four_keys)_mm256_mul_epu32((__m256i)stride, iteration) +
                ((four_keys)_mm256_mul_epu32((__m256i)(stride >> 32), iteration) << 32);
            four_keys line = (four_keys)_mm256_srlv_epi64((__m256i)address, line_bits);
            *(four_keys *)&keys[p] = (line + line) | *(const four_keys *)&probes->key_flags[p];
            *(four_origins *)&origins[p] = origin | *(const four_origins *)&probes->origins[p];
        }
    }
    sieve->candidates.count += count * width;
}

TUNED static void add_iterations(struct cache_sieve *sieve, const struct cache_probes *probes,
                                 const uint32_t *iterations, size_t count)
{
    if (probes->count <= 4)
        add_probes(sieve, probes, iterations, count, 4);
    else
        add_probes(sieve, probes, iterations, count, probes->count);
}

TUNED static inline uint64_t pick_64(const uint64_t *keys, const uint64_t *before)
{
    uint64_t dropped = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < 64; i += 4) {
        four_keys key = *(const four_keys *)&keys[i], old = *(const four_keys *)&before[i];
        four_keys drops = (four_keys)((key | (old & TOUCH_WRITES)) == old);
        dropped |= (uint64_t)bits_of(drops) << i;
    }
    return ~dropped;
}

TUNED static void pick(struct cache_sieve *sieve, cache_picks picks)
{
    _Alignas(64) uint64_t before[CACHE_BATCH_ROOM];
    const uint64_t *keys = sieve->candidates.keys;
    cache_sieve_exchange(sieve, before);
    for (size_t i = 0; i < sieve->candidates.count; i += 64)
        picks[i / 64] = pick_64(keys + i, before + i);
}

const struct cache_sieve_code *cache_vector_sieve(void)
{
    static const struct cache_sieve_code code = {add_accesses, add_iterations, pick};
    bool can_run = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                   __builtin_cpu_supports("bmi2");
    return can_run ? &code : NULL;
}

#else

const struct cache_sieve_code *cache_vector_sieve(void)
{
    return NULL;
}

#endif
