/* The plan of simple_counts.c for four accesses at a time, without a branch. Plain loads take the
 * place of gathers, which are slow on many processors. */
#include "analysis/footprint/byte_counts.h"

#ifdef __x86_64__

#include <immintrin.h>

#define VECTOR static inline __attribute__((always_inline, target("avx2")))

enum { LANES = 4 };

typedef uint64_t words __attribute__((vector_size(32), aligned(8)));
typedef int64_t signed_words __attribute__((vector_size(32)));

/* Where each access's hint is, and what its tag should be. */
struct lookups {
    uint64_t slots[RAISE_BATCH], tags[RAISE_BATCH];
};

VECTOR words times(words numbers, uint32_t factor)
{
    return (words)_mm256_mul_epu32((__m256i)numbers, _mm256_set1_epi64x(factor));
}

VECTOR void look_up(const struct access_batch *batch, size_t i, struct lookups *lookups)
{
    const uint32_t *sites = batch->sites + i, *of = batch->owners;
    words owners = (words)_mm256_cvtepu32_epi64(
        _mm_setr_epi32(of[sites[0]], of[sites[1]], of[sites[2]], of[sites[3]]));
    words pages = *(const words *)&batch->addresses[i] >> SHEET_BITS;
    words near = times(pages, address_near_factor(SHEET_HINT_BITS)) >> (32 - SHEET_HINT_BITS);
    *(words *)&lookups->slots[i] =
        (near + times(owners, OWNER_SPREAD)) % SHEET_HINTS * sizeof(struct sheet_hint);
    *(words *)&lookups->tags[i] = SHEET_TAG(owners, pages);
}

VECTOR __m256i two_hints(const struct sheet_hint *hints, uint64_t low, uint64_t high)
{
    const char *bytes = (const char *)hints;
    return _mm256_loadu2_m128i((const __m128i *)(bytes + high), (const __m128i *)(bytes + low));
}

/* Unlike `<<`, this may shift everything out. */
VECTOR words shift_left(uint64_t value, words bits)
{
    return (words)_mm256_sllv_epi64(_mm256_set1_epi64x(value), (__m256i)bits);
}

VECTOR words choose(signed_words condition, words chosen, uint64_t other)
{
    return (words)_mm256_blendv_pd((__m256d)_mm256_set1_epi64x(other), (__m256d)chosen,
                                   (__m256d)condition);
}

VECTOR void plan(const struct sheet_hint *hints, const struct access_batch *batch, size_t i,
                 const struct lookups *lookups, struct raises *raises)
{
    const uint64_t *slots = &lookups->slots[i];
    __m256i even = two_hints(hints, slots[0], slots[2]), odd = two_hints(hints, slots[1], slots[3]);
    words tags = (words)_mm256_unpacklo_epi64(even, odd);
    words sheets = (words)_mm256_unpackhi_epi64(even, odd), shifts = sheets & HINT_SHIFT_MASK;
    words offsets = *(const words *)&batch->addresses[i] % SHEET_BYTES;
    words sizes =
        (words)_mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)&batch->shapes[i])) &
        SIZE_OR_HOLES;

    words first = offsets >> shifts, start = first % 8 * 8, end = start + (sizes >> shifts) * 8;
    words faults = (tags ^ *(const words *)&lookups->tags[i]) |
                   ((offsets | sizes) & ~shift_left(UINT64_MAX, shifts));
    signed_words is_simple = (faults == 0) & ((signed_words)end <= 64);
    *(words *)&raises->words[i] =
        choose(is_simple, sheets - shifts + (first & -8), (uintptr_t)&raises->nothing);
    *(words *)&raises->addends[i] = choose(
        is_simple, shift_left(EACH_COUNTER, start) ^ shift_left(EACH_COUNTER, end), CARRY_BITS);
}

__attribute__((target("avx2"))) size_t byte_counts_plan_avx2(const struct byte_counts *counts,
                                                             struct access_batch batch,
                                                             struct raises *raises)
{
    struct lookups lookups;
    size_t count = batch.count - batch.count % LANES;
    for (size_t i = 0; i < count; i += LANES)
        look_up(&batch, i, &lookups);
    for (size_t i = 0; i < count; i += LANES)
        plan(counts->hints, &batch, i, &lookups, raises);
    return count;
}

#endif
