/* What some iterations of a loop do to the stack, wherever their arrays lie.
 *
 * Lanes whose ranges overlap form a family, and must have one stride. Which of the touches are of
 * the same line then depends only on the strides, and on where each lane starts from the first line
 * of its family: on the form. So do the distances of all reuses among these touches. Only each
 * line's first touch needs the stack, and its shift puts the line where its last touch would. */
#pragma once

#include "analysis/reuse/stack.h"
#include "stream/trace.h"

/* Has no padding, and so can be compared as bytes. */
struct form_lane {
    uint64_t offset; /* from the line in which its family's first lane starts */
    int64_t stride;
    uint32_t site;
    uint16_t size;
    uint16_t family; /* the first lane in it */
};

/* Its touches must fit in a batch, and no family's range may wrap around the address space. */
struct form {
    uint32_t iterations, lane_count;
    struct form_lane lanes[LOOP_MAX_LANES];
};

static inline size_t form_bytes(const struct form *form)
{
    return offsetof(struct form, lanes) + form->lane_count * sizeof *form->lanes;
}

struct known_reuses {
    uint32_t site, distance, times;
};

struct plan {
    size_t bytes;
    const struct form *form; /* only form_bytes() of it */

    /* The lines, in the order of their first touches. */
    size_t line_count;
    int64_t *offsets; /* in lines, from that in which the family's first lane starts */
    uint32_t *sites;
    int16_t *shifts;
    uint8_t *families;

    size_t known_count;
    struct known_reuses *known;
};

/* `lanes` is an instance of the form. NULL if memory ran out. Give back the plan's `bytes`. */
struct plan *reuse_plan_make(const struct form *form, const struct trace_lane *lanes,
                             unsigned line_bits, struct budget *budget);
