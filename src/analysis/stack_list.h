/* The distinct call stacks that an analysis has recorded, numbered from 0 as they first come. */
#pragma once

#include "analysis/call_stack.h"
#include "base/intern.h"
#include "profile/findings.h"

/* All zeros is empty. It takes up to 300 bytes a stack, outside the budget. */
struct stack_list {
    struct intern keys;
};

/* The stack's number, or -1 if memory ran out. */
int32_t stack_list_add(struct stack_list *list, const struct stack_capture *capture);
/* `table` is a STACK_TABLE (profile/stack_table.h). */
int stack_list_store(const struct stack_list *list, const struct table *table,
                     struct findings *findings, struct error *error);
void stack_list_free(struct stack_list *list);
