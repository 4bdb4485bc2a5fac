/* Tells the run time of the calls that concern it: requests from sonde/region.h, and ways out of
 * the process that run no exit handlers. */
#pragma once

#include "ir/pass/pass.h"

/* This replaces instructions, so it comes after all else. */
void hook_calls(struct pass *pass, LLVMValueRef function);
