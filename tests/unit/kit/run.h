/* An analysis under test. Only the kit itself looks in here. */
#pragma once

#include "kit/stream.h"

struct kit_run {
    const struct analysis *analysis;
    struct kit_setup setup;
    void *settings, *state;
    struct analysis_context context;
    struct budget budget;
    struct trace_code code; /* a copy of as much as the pieces so far may refer to */
    struct trace_sizes sizes;
    size_t next_piece;
    uint64_t time;
    bool is_cut_short;

    struct findings *findings;
    ARRAY(void *) row_memory;
    void (*forget_findings)(struct kit_run *run);
};
