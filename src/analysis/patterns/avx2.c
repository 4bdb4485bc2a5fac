#include "analysis/patterns/avx2.h"

#ifdef __x86_64__

#include <immintrin.h>

#define TUNED __attribute__((target("avx2,bmi,popcnt")))

bool patterns_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi");
}

TUNED static inline __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

/* AVX2 compares only signed numbers, so unsigned ones get their top bit flipped. */
TUNED static inline __m256i flipped(uint64_t number)
{
    return _mm256_set1_epi64x((int64_t)(number ^ UINT64_C(1) << 63));
}

/* A bit for each of eight addresses. */
TUNED static inline uint64_t lie_within(const uint64_t *addresses, __m256i start, __m256i bytes)
{
    __m256i low = _mm256_cmpgt_epi64(bytes, _mm256_sub_epi64(load(addresses), start));
    __m256i high = _mm256_cmpgt_epi64(bytes, _mm256_sub_epi64(load(addresses + 4), start));
    return _mm256_movemask_pd((__m256d)low) | _mm256_movemask_pd((__m256d)high) << 4;
}

TUNED bool patterns_sift_avx2(const struct stack_span *stack, const uint64_t *addresses,
                              const uint32_t *shapes, size_t count, uint64_t *kept)
{
    uint64_t held = 0, flagged = 0, covered = 0, all = UINT64_MAX >> (SIFT_WIDTH - count);
#pragma GCC unroll 8
    for (int at = 0; at < SIFT_WIDTH; at += 8) {
        __m256i flags = _mm256_slli_epi32(load(shapes + at), __builtin_clz(SHAPE_STACK));
        flagged |= (uint64_t)_mm256_movemask_ps((__m256)flags) << at;
        held |= lie_within(addresses + at, flipped(stack->wide_start), flipped(stack->wide_bytes))
                << at;
    }
    *kept = all & ~held;
    if (!(flagged &= all))
        return true;
#pragma GCC unroll 8
    for (int at = 0; at < SIFT_WIDTH; at += 8)
        covered |= lie_within(addresses + at, flipped(stack->start), flipped(stack->bytes)) << at;
    return !(flagged & ~covered);
}

TUNED static inline __m256i strides_at(const uint64_t *addresses)
{
    return _mm256_sub_epi64(load(addresses), load(addresses - 1));
}

TUNED bool patterns_is_one_run_avx2(const uint64_t *addresses, uint64_t *lowest)
{
    const __m256i stride = _mm256_set1_epi64x((int64_t)(addresses[0] - addresses[-1]));
    __m256i differs = {0}, is_lower = {0};
#pragma GCC unroll 8
    for (int at = 0; at < BLOCK; at += 4) {
        differs |= strides_at(addresses + at) ^ stride;
        is_lower |= _mm256_cmpgt_epi64(flipped(*lowest), load(addresses + at) ^ flipped(0));
    }
    for (int at = 0; !_mm256_testz_si256(is_lower, is_lower) && at < BLOCK; at++)
        *lowest = addresses[at] < *lowest ? addresses[at] : *lowest;
    return _mm256_testz_si256(differs, differs);
}

/* From here on a block is four vectors of 32-bit numbers, in a shuffled order that is the same for
 * all of them, and does not matter to a histogram. */
enum { VECTORS = BLOCK / 8, LOW_HALVES = 0x88, HIGH_HALVES = 0xdd };

#define HALVES(a, b, which) ((__m256i)_mm256_shuffle_ps((__m256)(a), (__m256)(b), which))

/* Those that do not fit become the largest number of their sign. */
TUNED static inline __m256i narrow(__m256i first, __m256i second)
{
    __m256i low = HALVES(first, second, LOW_HALVES), high = HALVES(first, second, HIGH_HALVES);
    __m256i fits = _mm256_cmpeq_epi32(high, _mm256_srai_epi32(low, 31));
    __m256i largest = _mm256_srai_epi32(high, 31) ^ _mm256_set1_epi32(INT32_MAX);
    return _mm256_max_epi32(_mm256_blendv_epi8(largest, low, fits), _mm256_set1_epi32(-INT32_MAX));
}

TUNED static inline __m256i as_bytes(const __m256i vectors[VECTORS])
{
    return _mm256_packs_epi16(_mm256_packs_epi32(vectors[0], vectors[1]),
                              _mm256_packs_epi32(vectors[2], vectors[3]));
}

/* An expression of the vector's number `at` gives a byte, or a bit, for each stride. */
#define BYTES_OF(expression)                                                                       \
    ({                                                                                             \
        __m256i results[VECTORS];                                                                  \
        _Pragma("GCC unroll 4") for (ptrdiff_t at = 0; at < VECTORS; at++) results[at] =           \
            (expression);                                                                          \
        as_bytes(results);                                                                         \
    })
#define BITS_OF(expression) ((uint32_t)_mm256_movemask_epi8(BYTES_OF(expression)))

TUNED static inline __m256i are_repeats(const uint64_t *addresses)
{
    return HALVES(_mm256_cmpeq_epi64(strides_at(addresses), strides_at(addresses - 1)),
                  _mm256_cmpeq_epi64(strides_at(addresses + 4), strides_at(addresses + 3)),
                  LOW_HALVES);
}

TUNED static inline __m256i are_above(__m256i strides, uint32_t bound)
{
    return _mm256_cmpgt_epi32(_mm256_abs_epi32(strides), _mm256_set1_epi32((int)bound));
}

/* The power is a float's exponent. Clearing the bit below the top one keeps it from rounding up. */
TUNED static inline __m256i ranges_of(__m256i moves)
{
    __m256i magnitude = _mm256_abs_epi32(moves);
    __m256i real = (__m256i)_mm256_cvtepi32_ps(magnitude & ~_mm256_srli_epi32(magnitude, 1));
    __m256i power = _mm256_sub_epi32(_mm256_srli_epi32(real, 23), _mm256_set1_epi32(127));
    return _mm256_slli_epi32(power, 1) | _mm256_srli_epi32(moves, 31);
}

TUNED static inline bool add_to_bins(struct strides *strides, const __m256i block[VECTORS])
{
    uint32_t rest = UINT32_MAX, counts[STRIDE_SLOTS];
    int slots = 0;
    for (; rest && slots < STRIDE_SLOTS; slots++) {
        __m256i exact = _mm256_set1_epi32(strides->exact[slots]);
        uint32_t found = rest & BITS_OF(_mm256_cmpeq_epi32(block[at], exact));
        counts[slots] = __builtin_popcount(found);
        rest ^= found;
    }
    bool has_free_slot = !strides->exact[STRIDE_SLOTS - 1];
    if (rest && (!strides->range_counts ||
                 (has_free_slot && rest & ~BITS_OF(are_above(block[at], STRIDE_HUGE - 1)))))
        return false;
    for (int slot = 0; slot < slots; slot++)
        strides->exact_counts[slot] += counts[slot];
    uint8_t ranges[BLOCK];
    _mm256_storeu_si256((__m256i *)ranges, BYTES_OF(ranges_of(block[at])));
    for (uint64_t *range_counts = strides->range_counts; rest; rest &= rest - 1)
        range_counts[ranges[__builtin_ctz(rest)]]++;
    return true;
}

TUNED bool patterns_add_block_avx2(struct strides *strides, uint64_t *addresses)
{
    addresses[-2] = addresses[-1] - (uint64_t)strides->last;
    __m256i block[VECTORS];
#pragma GCC unroll 4
    for (ptrdiff_t at = 0; at < VECTORS; at++)
        block[at] = narrow(strides_at(addresses + 8 * at), strides_at(addresses + 8 * at + 4));
    if (!add_to_bins(strides, block))
        return false;
    uint32_t far = BITS_OF(are_above(block[at], strides->reach));
    strides->far_moves += __builtin_popcount(far);
    strides->repeats += __builtin_popcount(far & BITS_OF(are_repeats(addresses + 8 * at)));
    strides->last = (int64_t)(addresses[BLOCK - 1] - addresses[BLOCK - 2]);
    return true;
}

#endif
