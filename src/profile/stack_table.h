/* How an analysis keeps call stacks among its tables. analysis/stack_list.h fills such a table, and
 * report/stacks.h reads it:
 *
 *     #define ROW struct stack_frame_row
 *     STACK_TABLE(working_set_stacks);
 *     #undef ROW
 */
#pragma once

#include "profile/finding_table.h"

/* The frames of a stack are adjacent rows, the innermost first. */
struct stack_frame_row {
    int32_t process;
    uint32_t stack;      /* numbered from 0 in its process */
    int32_t instruction; /* the one that ran, or a call; none in the one row of an empty stack */
    bool is_partial;     /* the stack lacks outer frames */
};

#define STACK_TABLE(name)                                                                          \
    FINDING_TABLE(name, FINDING(stack), FINDING_OPTIONAL_INSTRUCTION(instruction),                 \
                  FINDING(is_partial))
