/* Copies a function, which the C API cannot do in one step. */
#pragma once

#include "ir/pass/pass.h"

/* The copy is local and has no debug information. `values` is given the counterpart of each
 * argument, basic block and visible instruction. */
LLVMValueRef copy_function(struct pass *pass, LLVMValueRef function, const char *suffix,
                           struct map *values);

/* Gives a call the attributes of the function's result and parameters. */
void copy_attributes_to_call(LLVMValueRef function, LLVMValueRef call);
