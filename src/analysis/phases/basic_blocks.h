/* Basic blocks that depend only on what ran, and not on how the source divided the code. */
#pragma once

#include "analysis/phases/sparse.h"
#include "stream/trace.h"

/* All zeros is empty. */
struct basic_blocks {
    uint32_t count;
    TABLE(uint32_t) of_instructions; /* for those that ran */
};

/* Adds each instruction's executions, given the runs of the stream's blocks. `index` renumbers the
 * instructions, unless it is NULL. */
void basic_blocks_spread(const struct trace_code *code, const struct sparse *runs,
                         const uint32_t *index, struct sparse *executions);

/* Numbers the blocks by address, and sorts `executions->used` so. False if memory ran out. */
bool basic_blocks_find(struct basic_blocks *blocks, const struct trace_code *code,
                       struct sparse *executions, struct budget *budget);
