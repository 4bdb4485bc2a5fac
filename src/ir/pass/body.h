/* Instruments one body of a function from its survey. */
#pragma once

#include "ir/pass/survey.h"

struct body {
    struct pass *pass;
    const struct survey *survey;
    LLVMValueRef function;
    const struct map *values; /* from the surveyed function's to this one's; NULL if it is that */
    LLVMValueRef counters, frame;
};

static inline LLVMValueRef in_body(const struct body *body, LLVMValueRef value)
{
    LLVMValueRef own = body->values ? (LLVMValueRef)map_get(body->values, value) : NULL;
    return own ? own : value;
}

static inline LLVMBasicBlockRef block_in_body(const struct body *body, LLVMBasicBlockRef surveyed)
{
    return LLVMValueAsBasicBlock(in_body(body, LLVMBasicBlockAsValue(surveyed)));
}

/* counting.c */
/* The body sends a thread that is traced to `traced`. */
void instrument_counting(struct body *body, LLVMValueRef traced);
void emit_counting(struct body *body, uint32_t counter, LLVMValueRef amount);
void emit_probes(struct body *body);
/* After a call that never returns, say. */
bool never_runs(const struct piece *piece);

/* tracing.c */
void instrument_tracing(struct body *body);

/* loops.c */
bool is_strided_loop(const struct survey *survey, const struct piece *piece);
void emit_strided_loop(struct body *body, const struct piece *piece);

/* quantities.c */
/* As 64 bits; not for those of several words. */
LLVMValueRef emit_quantity(struct body *body, const struct quantity *quantity);
bool is_one_word(const struct quantity *quantity);
void emit_into_record(struct body *body, LLVMValueRef record, const struct word *word);

/* objects.c */
void emit_notice(struct body *body, const struct notice *notice);
