/* One function, as it was before we changed anything: its rows in the unit's tables, and what its
 * code must do to bear them out. blocks.c, sites.c, edges.c and objects.c make the survey, and then
 * each of the function's bodies is instrumented from it. */
#pragma once

#include "ir/pass/pass.h"
#include "ir/pass/tails.h"
#include "isa/ir_plan.h"

/* Something that is known only at run time. */
struct quantity {
    enum quantity_kind {
        QUANTITY_VALUE, /* an integer or a pointer */
        QUANTITY_FRAME,
        QUANTITY_VSCALE,
        QUANTITY_SCALED, /* a value times vscale */
        /* For the rest, `value` is the instruction that the plan is for. */
        QUANTITY_ACTIVE,    /* how many lanes are */
        QUANTITY_MASK,      /* several words: IR_SITE_MASKED's */
        QUANTITY_ADDRESSES, /* IR_SITE_GATHER's */
    } kind;
    LLVMValueRef value;
    struct ir_plan plan;
};

/* For a plan's `mask`: the quantity's value is the mask, and no instruction that has one. */
enum { MASK_IS_VALUE = IR_NO_OPERAND - 1 };

static inline LLVMValueRef operand_or_null(LLVMValueRef instruction, int index)
{
    if (index == MASK_IS_VALUE)
        return instruction;
    return index == IR_NO_OPERAND ? NULL : LLVMGetOperand(instruction, index);
}

struct word {
    struct quantity quantity;
    uint16_t number;
};

/* Is added to a counter. */
struct amount {
    struct quantity quantity;
    LLVMValueRef instruction;
    uint32_t counter;
};

/* Stands beside a struct ir_unit_block. */
struct piece {
    LLVMBasicBlockRef basic_block;
    LLVMValueRef first, last;
    bool ends_after_last; /* it is cut for length, so its record comes after that instruction */
    uint32_t first_word, word_count, first_amount, amount_count;
};

/* An edge with a counter of its own. */
struct probe {
    enum probe_kind {
        PROBE_ON_EDGE,   /* in a new block */
        PROBE_AT_TARGET, /* where a phi chooses the counter: most edges cannot be split */
        PROBE_AT_SOURCE, /* both sides of a branch lead to one block: the condition is added */
    } kind;
    LLVMBasicBlockRef source, target;
    unsigned successor;
    uint32_t counter;
};

/* A call that makes or ends a data object. */
struct notice {
    LLVMValueRef call;
    uint32_t object, form; /* enum allocator_kind */
};

/* What leads to a basic block. */
struct entrance {
    uint32_t block; /* its first, in the unit */
    uint32_t edges, sources, jumps;
    bool follows_invoke;
    LLVMBasicBlockRef last_source, last_listed_by;
    uint32_t spare_counter; /* for a phi's other edges */
};

struct survey {
    struct pass *pass;
    LLVMValueRef function;
    uint32_t first_block;
    ARRAY(struct piece) pieces;
    ARRAY(struct word) words;
    ARRAY(struct amount) amounts;
    ARRAY(struct probe) probes;
    ARRAY(struct notice) notices;
    ARRAY(struct entrance) entrances;
    struct map entrance_numbers, variables;
    struct tails tails;
};

static inline struct entrance *entrance_of(const struct survey *survey,
                                           LLVMBasicBlockRef basic_block)
{
    return &survey->entrances.items[map_get(&survey->entrance_numbers, basic_block)];
}

static inline uint32_t block_number(const struct survey *survey, const struct piece *piece)
{
    return survey->first_block + (piece - survey->pieces.items);
}

static inline struct ir_unit_block *block_of(const struct survey *survey, const struct piece *piece)
{
    return &survey->pass->tables.blocks.items[block_number(survey, piece)];
}

/* The one that is being described. */
static inline struct piece *open_piece(const struct survey *survey)
{
    return &survey->pieces.items[survey->pieces.count - 1];
}

/* blocks.c */
void survey_function(struct survey *survey);
void survey_free(struct survey *survey);

/* sites.c: these add to the open piece. The first also sets the instruction's units. */
void survey_sites(struct survey *survey, LLVMValueRef instruction, struct ir_instruction *code);
uint16_t survey_word(struct survey *survey, struct quantity quantity);

/* edges.c: before the pieces are made, and after. */
void survey_entrances(struct survey *survey);
void survey_edges(struct survey *survey);

/* objects.c */
void survey_globals(struct pass *pass);
/* Returns the object. */
uint32_t survey_alloca(struct survey *survey, LLVMValueRef instruction);
void survey_allocator(struct survey *survey, LLVMValueRef call);
