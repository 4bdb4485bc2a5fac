/* Raises a block's counter, once a run, as cheaply as the block allows. `inc` is one instruction
 * but changes the flags, so it goes just before a guest instruction that overwrites them anyway.
 * Failing that, a load, lea and store go through a register that is about to be overwritten, or
 * through one saved for the purpose. A block that loops to itself keeps its count in a register.
 *
 * An instruction that can fault will not do, since the handler would see what the count has spoilt.
 * But a comparison with memory can be made twice, with the `inc` in between. */
#pragma once

#include "engine/scan.h"

enum count_method {
    COUNT_WITH_INC,
    COUNT_BETWEEN_COMPARISONS,
    COUNT_WITH_DEAD_REGISTER,
    COUNT_WITH_SAVED_REGISTER,
    COUNT_IN_CALL, /* saves a register where the return address is about to go */
    COUNT_IN_LOOP_REGISTER,
    COUNT_IN_RETURN, /* which saves rcx anyway */
    COUNT_BY_EDGES,  /* those of its indirect jump or call add up to it */
};

struct count_plan {
    enum count_method method;
    size_t before; /* which of the block's instructions */
    int reg;
};

struct count_plan count_plan(const struct instruction *block, size_t count, bool loops_to_itself);
void emit_count(struct count_plan plan, uint32_t counter);
