/* Small functions that we add to the module. What is rare, or is needed only for tracing, is a call
 * of one of these: that is far quicker to compile than the same code in every block. */
#pragma once

#include "ir/pass/pass.h"

/* void (void) */
LLVMValueRef helper_constructor(struct pass *pass);
/* i64 (void): makes all ready, and gives the counters' address, or 0 if the thread is traced. */
LLVMValueRef helper_prepare(struct pass *pass);
/* ptr (void): makes all ready, and gives the counters' address. */
LLVMValueRef helper_counters(struct pass *pass);
/* ptr (void): where the next record goes. */
LLVMValueRef helper_reserve(struct pass *pass);
/* void (i64 tag, ptr record, i64 bytes): counts a block, and completes its record. */
LLVMValueRef helper_finish(struct pass *pass);
/* void (i64 tag, i64 word...): both, and the words between. */
LLVMValueRef helper_short_record(struct pass *pass, unsigned word_count);

static inline uint64_t block_tag(uint32_t block, uint32_t counter)
{
    return (uint64_t)counter << 32 | block;
}

/* These emit code in place. */
/* A field of struct sonde_ir_thread plus the unit's offset: the counters' address, if positive. */
LLVMValueRef emit_counters_address(struct pass *pass, uint64_t field);
LLVMValueRef emit_ring(struct pass *pass);
void emit_header(struct pass *pass, LLVMValueRef record, LLVMValueRef block);
/* Words are numbered from 1. */
void emit_record_word(struct pass *pass, LLVMValueRef record, unsigned word, LLVMValueRef value);
void emit_commit(struct pass *pass, LLVMValueRef ring, LLVMValueRef end);

static inline uint64_t record_size(unsigned word_count)
{
    return sizeof(uint32_t) + word_count * sizeof(uint64_t);
}
