/* Short ways to write the few kinds of IR that we need, at the builder's position. */
#pragma once

#include "ir/pass/pass.h"

/* An array of values and its length, as two arguments. */
#define VALUES(...)                                                                                \
    (LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)

static inline LLVMValueRef number(const struct pass *pass, uint64_t value)
{
    return LLVMConstInt(pass->i64, value, false);
}

/* An integer or pointer as 64 bits, zero-extended. */
LLVMValueRef emit_word(struct pass *pass, LLVMValueRef value);
LLVMValueRef emit_offset(struct pass *pass, LLVMValueRef pointer, uint64_t bytes);

/* These are volatile: another process reads that memory, and this one may die at any point. */
LLVMValueRef emit_load(struct pass *pass, LLVMTypeRef type, LLVMValueRef pointer, uint64_t offset);
LLVMValueRef emit_store(struct pass *pass, LLVMValueRef value, LLVMValueRef pointer,
                        uint64_t offset);

LLVMValueRef emit_call(struct pass *pass, LLVMValueRef function, LLVMValueRef *arguments,
                       unsigned count);
/* `overload` is the first of the types in its name, or NULL; the second, if any, is the first
 * argument's. */
LLVMValueRef emit_intrinsic(struct pass *pass, const char *name, LLVMTypeRef overload,
                            LLVMValueRef *arguments, unsigned count);
/* These declare and call a function of ir/abi.h. */
LLVMValueRef runtime_function(struct pass *pass, const char *name, LLVMTypeRef type);
LLVMValueRef emit_runtime_call(struct pass *pass, const char *name, LLVMTypeRef result,
                               LLVMValueRef *arguments, unsigned count);
/* Makes the unit and the thread ready, and gives a pointer to their counters. */
LLVMValueRef emit_counters(struct pass *pass);
/* Gives the place of the next record. */
LLVMValueRef emit_reserve(struct pass *pass);
/* Words are numbered from 1. */
void emit_record_word(struct pass *pass, LLVMValueRef record, unsigned word, LLVMValueRef value);
/* The address of this thread's sonde_ir_thread. */
LLVMValueRef emit_thread(struct pass *pass);

/* Moves the builder past the phis and landingpad of a basic block. */
void position_at_start(struct pass *pass, LLVMBasicBlockRef basic_block);
/* Moves it to where a call or invoke has returned. */
void position_after_call(struct pass *pass, LLVMValueRef call);

/* Says that a branch's condition nearly always holds. */
void expect_true(LLVMValueRef branch);
