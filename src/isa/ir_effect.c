/* An instruction's effect is found in two steps. The first gives its rule, its lanes and its mask,
 * and so what must be measured; the instrumenter stops there. The second turns the lanes that are
 * active, be they all, a constant number or a measured sum, into amounts of work and accesses. */
#include "isa/ir_effect.h"

#include <string.h>

/* Beyond these, an instruction's amounts would not fit a counter's terms. */
enum { MOST_VECTOR_BITS = 1 << 23, MOST_MEASURED_LANE_BITS = 256 };

static const struct ir_plan no_plan = {.lanes = 1,
                                       .mask = IR_NO_OPERAND,
                                       .length = IR_NO_OPERAND,
                                       .load_address = IR_NO_OPERAND,
                                       .store_address = IR_NO_OPERAND,
                                       .index = IR_NO_OPERAND,
                                       .scale = 1};

static struct ir_rule rule_for(enum work_kind kind, enum ir_subject subject, unsigned traits)
{
    return (struct ir_rule){kind, 1, subject, MEMORY_NONE, traits};
}

static struct ir_rule atomic_rule(const struct ir_instruction *instruction)
{
    if (instruction->name_length == 4 && memcmp(instruction->name, "xchg", 4) == 0)
        return (struct ir_rule){WORK_NONE};
    bool is_fp = ir_type_is_fp(instruction->type);
    return rule_for(is_fp ? WORK_FLOP : WORK_INTEGER, SUBJECT_RESULT, 0);
}

/* Address arithmetic, casts between integers and moves are no operations, as in machine code. */
static struct ir_rule opcode_rule(const struct ir_instruction *instruction)
{
    switch (instruction->opcode) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL:
    case IR_FDIV:
    case IR_FREM:
        return rule_for(WORK_FLOP, SUBJECT_RESULT, 0);
    case IR_FNEG:
        return rule_for(WORK_NONE, SUBJECT_RESULT, TRAIT_SIGN);
    case IR_FCMP:
        return rule_for(WORK_FP_OTHER, SUBJECT_OPERAND, 0);
    case IR_FPTOUI ... IR_FPEXT:
        return rule_for(WORK_FP_OTHER, SUBJECT_CONVERSION, TRAIT_UNARY);
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM:
    case IR_SHL ... IR_XOR:
        return rule_for(WORK_INTEGER, SUBJECT_RESULT, 0);
    case IR_ICMP:
    case IR_CMPXCHG:
        return rule_for(WORK_INTEGER, SUBJECT_SECOND, 0);
    case IR_SELECT: /* a conditional move, or else a blend */
        if (instruction->type.lanes || (instruction->type.kind != IR_TYPE_INTEGER &&
                                        instruction->type.kind != IR_TYPE_POINTER))
            return (struct ir_rule){WORK_NONE};
        return rule_for(WORK_INTEGER, SUBJECT_RESULT, 0);
    case IR_ATOMICRMW:
        return atomic_rule(instruction);
    default:
        return (struct ir_rule){WORK_NONE};
    }
}

/* False if the instruction is unknown. An ordinary call has no work of its own. */
static bool find_rule(const struct ir_instruction *instruction, struct ir_rule *rule)
{
    *rule = opcode_rule(instruction);
    if (!ir_is_call(instruction->opcode) || !instruction->name_length)
        return instruction->opcode != IR_UNKNOWN && instruction->opcode != IR_VA_ARG;
    if (instruction->flags & IR_INLINE_ASM)
        return false;
    if (ir_rule_find(instruction, rule))
        return true;
    *rule = (struct ir_rule){WORK_NONE};
    return !ir_is_intrinsic(instruction);
}

void ir_plan_booleans(const struct ir_instruction *instruction, bool takes_last,
                      struct ir_plan *plan)
{
    for (int i = 0; i < ir_argument_count(instruction); i++) {
        if (!ir_type_is_mask(instruction->operands[i].type))
            continue;
        plan->mask = i;
        plan->mask_form = IR_MASK_BOOLEANS;
        if (!takes_last)
            return;
    }
}

/* After the vectors, among the immediates, it is the one with a bit for each lane. */
static void plan_x86_mask(const struct ir_instruction *call, struct ir_plan *plan)
{
    ir_plan_booleans(call, true, plan);
    if (plan->mask != IR_NO_OPERAND)
        return;
    for (int i = ir_argument_count(call) - 1; i >= 0 && !call->operands[i].type.lanes; i--) {
        if (call->operands[i].type.bits == (plan->lanes < 8 ? 8 : plan->lanes)) {
            plan->mask = i;
            plan->mask_form = IR_MASK_BITS;
        }
    }
}

/* The first operand that is data; or else the data are booleans themselves. */
static struct ir_type first_data(const struct ir_instruction *instruction, bool must_be_vector)
{
    for (int i = 0; i < ir_argument_count(instruction); i++) {
        struct ir_type type = instruction->operands[i].type;
        if (!ir_type_is_mask(type) && (type.lanes || !must_be_vector))
            return type;
    }
    bool has_start = must_be_vector && !instruction->operands[0].type.lanes;
    return instruction->operands[has_start].type;
}

/* A packed conversion is as wide as its wider side; a scalar one as its widest FP value. */
static struct ir_type converted_type(const struct ir_instruction *instruction, bool is_scalar)
{
    struct ir_type widest = {.kind = IR_TYPE_FLOAT};
    for (int i = -1; i < ir_argument_count(instruction); i++) {
        struct ir_type type = i < 0 ? instruction->type : instruction->operands[i].type;
        if (is_scalar ? !ir_type_is_fp(type) : !type.lanes || (i > 0 && ir_type_is_mask(type)))
            continue;
        widest.bits = type.bits > widest.bits ? type.bits : widest.bits;
        widest.lanes = !widest.lanes || type.lanes < widest.lanes ? type.lanes : widest.lanes;
        widest.is_scalable |= type.is_scalable;
    }
    return widest;
}

static struct ir_type subject_type(const struct ir_instruction *instruction,
                                   const struct ir_rule *rule)
{
    bool is_scalar = rule->traits & TRAIT_ONE_LANE;
    struct ir_type type = instruction->type;
    if (rule->subject == SUBJECT_CONVERSION) {
        is_scalar |= !type.lanes || !instruction->operands[0].type.lanes;
        type = converted_type(instruction, is_scalar);
    } else if (rule->subject == SUBJECT_SECOND) {
        type = instruction->operands[1].type;
    } else if (rule->subject != SUBJECT_RESULT && rule->subject != SUBJECT_DOT) {
        type = first_data(instruction, rule->subject != SUBJECT_OPERAND);
    }
    if (rule->traits & TRAIT_BLOCKS && type.lanes)
        type = (struct ir_type){type.kind, .lanes = ir_type_number_bits(type) / 128, .bits = 128};
    if (is_scalar)
        type = (struct ir_type){type.kind, .bits = type.bits};
    return type;
}

static enum precision precision_of(struct ir_type type, unsigned traits)
{
    if (traits & TRAIT_BFLOAT16 || type.kind == IR_TYPE_BFLOAT)
        return PRECISION_BFLOAT16;
    if (traits & TRAIT_HALF || type.bits == 16)
        return PRECISION_HALF;
    if (type.bits == 32 || type.bits == 64)
        return type.bits == 32 ? PRECISION_SINGLE : PRECISION_DOUBLE;
    return type.bits == 80 ? PRECISION_EXTENDED : PRECISION_QUAD;
}

/* An integer constant is an immediate, and so no input. */
static unsigned count_inputs(const struct ir_instruction *instruction, const struct ir_rule *rule)
{
    bool has_immediate = false;
    if (rule->kind == WORK_INTEGER && ir_argument_count(instruction) == 2)
        for (int i = instruction->opcode == IR_ATOMICRMW; i < 2; i++)
            has_immediate |= instruction->operands[i].source == IR_FROM_CONSTANT;
    return rule->traits & TRAIT_UNARY || has_immediate ? 1 : 2;
}

static void plan_work(const struct ir_instruction *instruction, const struct ir_rule *rule,
                      struct ir_effect *effect)
{
    struct ir_type type = subject_type(instruction, rule);
    struct ir_plan *plan = &effect->plan;
    plan->lanes = ir_type_lanes(type);
    plan->is_scalable = type.is_scalable;
    effect->changes_sign = rule->traits & TRAIT_SIGN;
    effect->work = (struct work){.kind = rule->kind,
                                 .layout = type.is_scalable  ? LAYOUT_SCALABLE
                                           : plan->lanes > 1 ? LAYOUT_VECTOR
                                                             : LAYOUT_SCALAR,
                                 .precision = precision_of(type, rule->traits),
                                 .lanes = plan->lanes,
                                 .lane_bits = type.bits,
                                 .inputs = count_inputs(instruction, rule)};
    if (rule->traits & TRAIT_X86_MASK)
        plan_x86_mask(instruction, plan);
    else if (rule->traits & (TRAIT_PREDICATE | TRAIT_VP))
        ir_plan_booleans(instruction, rule->traits & TRAIT_VP, plan);
}

static bool has_plain_access(enum ir_opcode opcode)
{
    return opcode == IR_LOAD || opcode == IR_STORE || opcode == IR_CMPXCHG ||
           opcode == IR_ATOMICRMW;
}

static bool is_too_large(const struct ir_effect *effect)
{
    const struct ir_plan *plan = &effect->plan;
    bool by_lanes = plan->access != IR_ACCESS_NONE && plan->access != IR_ACCESS_WHOLE;
    uint64_t lane_bits = by_lanes ? 8 * (uint64_t)plan->bytes : effect->work.lane_bits;
    return lane_bits > MOST_VECTOR_BITS || plan->lanes * lane_bits > MOST_VECTOR_BITS ||
           (plan->measure && lane_bits > MOST_MEASURED_LANE_BITS);
}

static bool is_masked(const struct ir_instruction *instruction, const struct ir_plan *plan)
{
    return plan->mask != IR_NO_OPERAND ||
           (plan->is_plain_work && instruction->flags & IR_UNDER_LANE_MASK);
}

static void choose_measure(const struct ir_instruction *instruction, struct ir_plan *plan)
{
    if (plan->access == IR_ACCESS_RANGE)
        plan->measure = IR_MEASURE_LENGTH;
    else if (plan->is_scalable || is_masked(instruction, plan) || plan->length != IR_NO_OPERAND)
        plan->measure = IR_MEASURE_LANES;
}

static struct ir_effect plan_effect(const struct ir_instruction *instruction, struct ir_rule *rule)
{
    struct ir_effect effect = {.plan = no_plan, .is_unknown = !find_rule(instruction, rule)};
    bool has_work = rule->kind != WORK_NONE || rule->traits & TRAIT_SIGN;
    if (has_plain_access(instruction->opcode))
        ir_plan_plain_access(instruction, &effect);
    else if (rule->memory != MEMORY_NONE)
        ir_plan_rule_access(instruction, rule, &effect);
    else if (!has_work && !ir_is_call(instruction->opcode) && instruction->type.lanes) {
        /* The classic counters take even a shuffle for an operation on each lane. */
        effect.plan.lanes = instruction->type.lanes;
        effect.plan.is_scalable = instruction->type.is_scalable;
    }
    if (has_work)
        plan_work(instruction, rule, &effect);
    if (rule->traits & TRAIT_VP && (has_work || rule->memory != MEMORY_NONE))
        effect.plan.length = ir_argument_count(instruction) - 1;
    effect.plan.is_plain_work =
        has_work && effect.work.layout != LAYOUT_SCALAR && rule->subject != SUBJECT_DOT &&
        effect.work.lane_bits <= MOST_MEASURED_LANE_BITS && effect.plan.access == IR_ACCESS_NONE &&
        effect.plan.mask == IR_NO_OPERAND && effect.plan.length == IR_NO_OPERAND;
    choose_measure(instruction, &effect.plan);
    if (effect.is_unknown || is_too_large(&effect))
        return (struct ir_effect){.plan = no_plan, .is_unknown = true};
    return effect;
}

struct ir_plan ir_plan(const struct ir_instruction *instruction)
{
    struct ir_rule rule;
    return plan_effect(instruction, &rule).plan;
}

/* Whether a reduction's start value is one that no code has to add or multiply. */
static bool starts_from_identity(const struct ir_instruction *call)
{
    const uint64_t negative_zero = (uint64_t)1 << 63, one = (uint64_t)0x3ff << 52;
    const struct ir_operand *start = &call->operands[0];
    if (start->source != IR_FROM_CONSTANT || !ir_type_is_fp(start->type))
        return false;
    if (memmem(call->name, call->name_length, ".fmul.", 6))
        return start->value == one;
    return start->value == negative_zero || (!start->value && call->flags & IR_REASSOCIATES);
}

/* In each 128 bits, bits 4 and up of the immediate choose the products, which are then summed. */
static void count_dot_product(const struct ir_instruction *call, struct work *work)
{
    unsigned group_lanes = work->lane_bits == 32 ? 4 : 2, groups = work->lanes / group_lanes;
    unsigned products =
        __builtin_popcount(call->operands[2].value >> 4 & ((1U << group_lanes) - 1));
    work->active_lanes = per_execution(groups * products);
    work->operations = per_execution(products ? groups * (2 * products - 1) : 0);
}

static void count_work(const struct ir_instruction *instruction, const struct ir_rule *rule,
                       struct ir_effect *effect)
{
    struct work *work = &effect->work;
    work->active_lanes = effect->active;
    work->operations = amount_times(effect->active, rule->per_lane);
    /* Under a mask there may be no lane at all, so each is taken for a step from an identity. */
    if (!is_masked(instruction, &effect->plan) &&
        (rule->subject == SUBJECT_REDUCED ||
         (rule->subject == SUBJECT_FOLDED && starts_from_identity(instruction))))
        work->operations.per_execution--;
    if (rule->subject == SUBJECT_DOT)
        count_dot_product(instruction, work);
}

struct ir_effect ir_effect(const struct ir_instruction *instruction)
{
    struct ir_rule rule;
    struct ir_effect effect = plan_effect(instruction, &rule);
    if (!effect.plan.measure)
        effect.active = per_execution(effect.plan.lanes);
    else if (instruction->flags & IR_UNITS_FIXED)
        effect.active = per_execution(instruction->fixed_units);
    else if (instruction->flags & IR_UNITS_MEASURED)
        effect.active = per_unit(1);
    else /* the release that compiled it did not know what to measure */
        effect = (struct ir_effect){.plan = no_plan, .is_unknown = true};
    if (effect.work.lanes)
        count_work(instruction, &rule, &effect);
    if (effect.plan.access != IR_ACCESS_NONE)
        ir_count_access(&effect);
    return effect;
}
