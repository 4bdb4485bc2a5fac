/* Turns accesses into touches of lines, and hands them to a meter a batch at a time. */
#pragma once

#include "analysis/reuse/meter.h"
#include "stream/trace.h"

struct reuse_batch {
    _Alignas(64) uint64_t lines[REUSE_BATCH];
    uint32_t sites[REUSE_BATCH];
    int16_t shifts[REUSE_BATCH];
    size_t count;
    bool has_shifts;

    unsigned line_bits;
    uint32_t kind_mask, kind; /* of the shapes that are measured */
    bool is_tuned;
    struct reuse_meter *meter;
};

static inline bool batch_wants(const struct reuse_batch *batch, uint32_t shape)
{
    return (shape & batch->kind_mask) == batch->kind;
}

/* These return false if memory ran out. */
bool reuse_batch_flush(struct reuse_batch *batch);

/* For at most REUSE_BATCH touches. */
static inline bool batch_make_room(struct reuse_batch *batch, size_t touches)
{
    return batch->count + touches <= REUSE_BATCH || reuse_batch_flush(batch);
}

/* Adds every touch of some iterations, with shifts of 0. */
bool reuse_batch_add_lanes(struct reuse_batch *batch, const struct trace_lane *lanes,
                           size_t lane_count, uint32_t iterations);
/* Takes the accesses from `first` up to `end`. The batch must be empty, and is afterwards. */
bool reuse_batch_take_stretch(struct reuse_batch *batch, const struct trace_stretch *stretch,
                              size_t first, size_t end);
