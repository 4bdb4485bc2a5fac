/* What an IR instruction does: the one account from which its plan, its facts and its classic
 * counters are all made. */
#pragma once

#include "isa/ir_details.h"
#include "isa/ir_plan.h"
#include "isa/ir_rules.h"

struct ir_effect {
    struct ir_plan plan;
    bool is_unknown; /* it may do work or touch memory, and is counted as doing neither */

    /* The plan's lanes that are active; for a memset or memcpy, its bytes. */
    struct amount active;
    struct work work;
    bool changes_sign; /* and so has a `work` of no kind */
    struct access access;
    struct ir_type accessed; /* of one access; void for a memset or memcpy */
};

/* For an instruction as it is stored. Its amounts are in the units that were measured. */
struct ir_effect ir_effect(const struct ir_instruction *instruction);

/* No product can reach 2^128, so a negative part comes out right. */
static inline __uint128_t ir_total(struct amount amount, struct ir_runs runs)
{
    return (__uint128_t)(int32_t)amount.per_execution * runs.executions +
           (__uint128_t)amount.per_unit * runs.units;
}

/* The rest is for the files that make it. */

static inline bool ir_type_is_mask(struct ir_type type)
{
    return type.lanes && type.kind == IR_TYPE_INTEGER && type.bits == 1;
}

/* The operands that are described, without a callee. */
static inline int ir_argument_count(const struct ir_instruction *instruction)
{
    uint32_t count = instruction->operand_count;
    uint32_t others = instruction->opcode == IR_INVOKE ? 3 : ir_is_call(instruction->opcode);
    count = count > others ? count - others : 0;
    return count < IR_MAX_OPERANDS ? (int)count : IR_MAX_OPERANDS;
}

/* Sets the plan's mask to the first or last argument that is a vector of i1, if there is one. */
void ir_plan_booleans(const struct ir_instruction *instruction, bool takes_last,
                      struct ir_plan *plan);

/* These fill in `accessed` and the plan, but for its measure. */
void ir_plan_plain_access(const struct ir_instruction *instruction, struct ir_effect *effect);
void ir_plan_rule_access(const struct ir_instruction *call, const struct ir_rule *rule,
                         struct ir_effect *effect);
/* Fills in `access`, once `active` is known. */
void ir_count_access(struct ir_effect *effect);
