/* The strides of one site: their histogram, and what decides its class. */
#pragma once

#include "analysis/budget.h"
#include "profile/tables_patterns.h"

enum {
    STRIDE_SLOTS = 8,       /* 0, and the first others below STRIDE_HUGE */
    STRIDE_MAGNITUDES = 31, /* powers of two; the last takes all that are huge */
    STRIDE_HUGE = 1 << (STRIDE_MAGNITUDES - 1),
    STRIDE_RANGES = 2 * STRIDE_MAGNITUDES, /* for each power, the positive and the negative */
    STRIDE_MOST_BINS = STRIDE_SLOTS + STRIDE_RANGES + 1,
};

/* Empty if all but `reach` is zeros. A move is a stride other than 0. */
struct strides {
    int32_t exact[STRIDE_SLOTS];
    uint64_t exact_counts[STRIDE_SLOTS];
    uint64_t *range_counts; /* NULL until a stride finds no slot */
    uint64_t unbinned;      /* for want of memory */
    int64_t last;
    uint64_t far_moves; /* of more than `reach` bytes */
    uint64_t repeats;   /* far moves that equal the stride before */
    uint32_t reach;
};

static inline uint64_t stride_magnitude(int64_t stride)
{
    return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

/* Adds `count` equal strides. False if memory ran out; they are counted even so. */
bool strides_add(struct strides *strides, struct budget *budget, int64_t stride, uint64_t count);
void strides_free(struct strides *strides, struct budget *budget);

enum pattern_class strides_class(const struct strides *strides);
/* The most frequent move that has a slot, or 0. */
int64_t strides_usual_move(const struct strides *strides);
/* Fills in `least`, `most` and `count` of the bins that are not empty, and returns how many. */
size_t strides_list(const struct strides *strides, struct pattern_stride bins[STRIDE_MOST_BINS]);
