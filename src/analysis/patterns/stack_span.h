/* Where a thread's stack is, as told by its accesses through the stack pointer. Those are all that
 * a trace can show, so a saved trace gives the same span as the live run. */
#pragma once

#include "stream/trace.h"

enum {
    STACK_GRAIN = 256,
    STACK_BELOW = 4096,    /* for the locals of a function that calls nothing */
    STACK_GAP = 256 << 10, /* further off, it is another stack, or a large array lies between */
};

/* All zeros is no stack yet. The span may wrap around. */
struct stack_span {
    uint64_t start, bytes; /* of what the accesses through the stack pointer have covered */
    uint64_t wide_start, wide_bytes; /* with the margin below */
};

static inline bool stack_span_covers(const struct stack_span *span, uint64_t address)
{
    return address - span->start < span->bytes;
}

static inline bool stack_span_holds(const struct stack_span *span, uint64_t address)
{
    return address - span->wide_start < span->wide_bytes;
}

/* For an access through the stack pointer that the span does not cover. */
static inline void stack_span_follow(struct stack_span *span, uint64_t address)
{
    uint64_t grain = address & -(uint64_t)STACK_GRAIN;
    uint64_t below = span->start - grain, above = grain - (span->start + span->bytes);
    if (span->bytes && below <= STACK_GAP) {
        span->start = grain;
        span->bytes += below;
    } else if (span->bytes && above < STACK_GAP) {
        span->bytes += above + STACK_GRAIN;
    } else {
        span->start = grain;
        span->bytes = STACK_GRAIN;
    }
    span->wide_start = span->start - STACK_BELOW;
    span->wide_bytes = span->bytes + STACK_BELOW;
}
