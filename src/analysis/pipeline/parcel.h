/* Copies of pieces in a row, for teams on other threads. */
#pragma once

#include "analysis/pipeline/team.h"

enum {
    /* With its analysis's hot state, a parcel fits a core's second-level cache. */
    PARCEL_FULL_BYTES = 192 << 10,
    /* Loops are small but much work; this keeps a task near a millisecond. */
    PARCEL_FULL_ACCESSES = 512 << 10,
    /* More than the largest stretch, and what may be read past it. */
    PARCEL_SPARE_BYTES = 320 << 10,
};

struct parcel {
    size_t bytes, loop_accesses;
    _Alignas(64) char data[PARCEL_FULL_BYTES + PARCEL_SPARE_BYTES];
};

static inline bool parcel_is_full(const struct parcel *parcel)
{
    return parcel->bytes >= PARCEL_FULL_BYTES || parcel->loop_accesses >= PARCEL_FULL_ACCESSES;
}

static inline void parcel_clear(struct parcel *parcel)
{
    parcel->bytes = parcel->loop_accesses = 0;
}

/* The parcel must not be full. */
void parcel_add_stretch(struct parcel *parcel, const struct trace_stretch *stretch);
void parcel_add_loop(struct parcel *parcel, const struct trace_loop *loop);
void parcel_add_event(struct parcel *parcel, const struct trace_event *event);
void parcel_add_growth(struct parcel *parcel, const struct growth *growth);

void parcel_deliver(const struct parcel *parcel, struct team *team);
