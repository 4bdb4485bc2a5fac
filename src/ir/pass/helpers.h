/* The two small functions that we add to a module. */
#pragma once

#include "ir/pass/pass.h"

/* void (void) */
LLVMValueRef helper_constructor(struct pass *pass);
/* i64 (void): makes all ready, and gives the counters' address, or 0 if the thread is traced. */
LLVMValueRef helper_prepare(struct pass *pass);
