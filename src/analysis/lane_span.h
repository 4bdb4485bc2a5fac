/* A loop's lanes as runs of rising addresses, for analyses that take them a page at a time. */
#pragma once

#include "stream/trace.h"

struct lane_span {
    uint64_t address, stride; /* of the lowest access, and from each to the next above it */
    uint32_t count, size;
};

/* The lane in `count` iterations from number `first`; at least one. */
static inline struct lane_span lane_span_of(const struct trace_lane *lane, uint32_t first,
                                            uint32_t count)
{
    bool falls = lane->stride < 0;
    uint64_t stride = lane->stride, lowest = falls ? first + count - 1 : first;
    return (struct lane_span){lane->address + lowest * stride, falls ? -stride : stride, count,
                              shape_size(lane->shape)};
}

/* Whether a lane steps over the end of the address space, and so is no span. */
static inline bool loop_has_wrapping_lane(const struct trace_loop *loop)
{
    for (uint32_t l = 0; l < loop->lane_count; l++) {
        const struct trace_lane *lane = &loop->lanes[l];
        if ((lane->address + (__int128)lane->stride * (loop->iterations - 1)) >> 64)
            return true;
    }
    return false;
}
