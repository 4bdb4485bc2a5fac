/* The strides of one site: their histogram, and what decides its class. */
#pragma once

#include "analysis/budget.h"
#include "profile/tables_patterns.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    STRIDE_SLOTS = 8,       /* 0, and the first others that fit in 32 bits */
    STRIDE_MAGNITUDES = 32, /* powers of two; the last takes all that are larger */
    STRIDE_RANGES = 2 * STRIDE_MAGNITUDES,
    STRIDE_MOST_BINS = STRIDE_SLOTS + STRIDE_RANGES + 1,
};

/* All zeros is empty. A move is a stride other than 0. */
struct strides {
    int32_t exact[STRIDE_SLOTS];
    uint64_t *range_counts; /* NULL until a stride finds no slot */
    int64_t last_move;
    uint64_t near_moves;
    uint64_t repeats; /* far moves that equal the move before */
    uint64_t exact_counts[STRIDE_SLOTS];
    uint64_t unbinned; /* for want of memory */
};

/* A bit for each slot that holds the stride. */
static inline unsigned strides_find(const struct strides *strides, int64_t stride)
{
    unsigned found = 0;
#ifdef __SSE2__
    const __m128i *exact = (const __m128i *)strides->exact, wanted = _mm_set1_epi32((int)stride);
    __m128i halves = _mm_packs_epi32(_mm_cmpeq_epi32(_mm_loadu_si128(exact), wanted),
                                     _mm_cmpeq_epi32(_mm_loadu_si128(exact + 1), wanted));
    found = _mm_movemask_epi8(_mm_packs_epi16(halves, _mm_setzero_si128()));
#else
    for (int slot = 0; slot < STRIDE_SLOTS; slot++)
        found |= (unsigned)(strides->exact[slot] == (int32_t)stride) << slot;
#endif
    return found & -(unsigned)(stride == (int32_t)stride);
}

static inline uint64_t stride_magnitude(int64_t stride)
{
    return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

static inline unsigned stride_range(int64_t stride)
{
    unsigned power = 63 - __builtin_clzll(stride_magnitude(stride) | 1);
    return 2 * (power < STRIDE_MAGNITUDES ? power : STRIDE_MAGNITUDES - 1) + (stride < 0);
}

/* For a stride that is in no slot, while there is a free one or no ranges yet. */
bool strides_add_new(struct strides *strides, struct budget *budget, int64_t stride,
                     uint64_t count);

/* Adds `count` equal strides. One of at most `reach` bytes is near. False if memory ran out; they
 * are counted even so. Free of branches but for a rare one, as irregular sites come here for every
 * access. */
static inline bool strides_add(struct strides *strides, struct budget *budget, int64_t stride,
                               uint64_t count, uint32_t reach)
{
    uint64_t magnitude = stride_magnitude(stride), is_move = -(uint64_t)(stride != 0);
    strides->near_moves += count & -(uint64_t)(magnitude - 1 < reach);
    strides->repeats += (count - (stride != strides->last_move)) & -(uint64_t)(magnitude > reach);
    strides->last_move = stride | (int64_t)(strides->last_move & ~is_move);

    uint64_t found = strides_find(strides, stride), ranges = (uintptr_t)strides->range_counts;
    if (__builtin_expect(!(found | (ranges & -(uint64_t)(strides->exact[STRIDE_SLOTS - 1] != 0))),
                         0))
        return strides_add_new(strides, budget, stride, count);
    uint64_t *tables[] = {strides->range_counts, strides->exact_counts};
    unsigned bins[] = {stride_range(stride), __builtin_ctzll(found | 1U << STRIDE_SLOTS)};
    tables[found != 0][bins[found != 0]] += count;
    return true;
}

void strides_free(struct strides *strides, struct budget *budget);

enum pattern_class strides_class(const struct strides *strides);
/* The most frequent move that has a slot, or 0. */
int64_t strides_usual_move(const struct strides *strides);
/* Fills in `least`, `most` and `count` of the bins that are not empty, and returns how many. */
size_t strides_list(const struct strides *strides, struct pattern_stride bins[STRIDE_MOST_BINS]);
