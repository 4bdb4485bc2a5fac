/* From LLVM's instructions to our own (isa/ir_code.h). */
#pragma once

#include "ir/pass/pass.h"
#include "isa/ir_code.h"

/* Sets all but the flags that depend on the rest of the function, and the units. */
struct ir_instruction translate_instruction(const struct pass *pass, LLVMValueRef instruction);
