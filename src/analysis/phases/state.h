/* What --phases keeps while the stream runs (phases.c), and makes findings of (collect.c). */
#pragma once

#include "analysis/address_map.h"
#include "analysis/phases/code_bits.h"
#include "analysis/phases/labels.h"
#include "analysis/phases/vector_series.h"

/* What is known of a phase, or of the intervals that have none. */
struct phase_record {
    uint64_t intervals, entered;
    struct trace_work counted; /* see below */
    /* Evenly spaced intervals, one of which will represent it, tagged with their numbers. */
    struct vector_list candidates;
    unsigned thinnings;
};

struct phases {
    const struct analysis_context *context;
    bool counts_accesses;

    /* The runs of each block, in the open interval, and in the closed ones since the label last
     * changed. All earlier runs are in `history`, by history_key(). */
    struct sparse open, stay;
    struct address_map history;
    /* The open interval's work beyond its blocks'. If intervals are of accesses, the loads, stores
     * and bytes are all here, since an interval may end between two of one instruction. */
    struct trace_work counted;

    struct trace_sizes sizes;
    struct code_bits bits;
    struct detector detector;
    TABLE(struct phase_record) records; /* by label plus 1 */
    struct labels labels;
    struct vector_series vectors;
};

static inline uint64_t history_key(int32_t phase, uint32_t block)
{
    return (uint64_t)(phase + 1) << 32 | block;
}

int phases_collect(void *state, uint64_t time, struct findings *findings, struct error *error);
