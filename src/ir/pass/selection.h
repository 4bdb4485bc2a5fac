/* Which functions are instrumented, and how. */
#pragma once

#include "ir/pass/pass.h"

/* Every function that we have seen or made is marked, so that a second run leaves it alone. */
bool is_marked(LLVMValueRef function);
void mark(struct pass *pass, LLVMValueRef function);

/* Fills in `chosen`. */
void choose_functions(struct pass *pass);
/* Whether the function may have a second body, and can pass its arguments on to that. */
bool can_be_copied(LLVMValueRef function);
bool takes_copies(LLVMValueRef function);
