/* The loads and stores of an IR instruction. */
#include "isa/ir_effect.h"

static struct ir_type operand_type(const struct ir_instruction *instruction, int index)
{
    bool is_there = index >= 0 && index < ir_argument_count(instruction);
    return is_there ? instruction->operands[index].type : (struct ir_type){0};
}

static struct ir_type lane_of(struct ir_type type)
{
    return (struct ir_type){.kind = type.kind, .bits = type.bits};
}

static void plan_whole(struct ir_effect *effect, struct ir_type type, unsigned copies)
{
    uint64_t bytes = ((uint64_t)ir_type_lanes(type) * type.bits + 7) / 8;
    effect->is_unknown |= bytes > INT32_MAX / copies;
    effect->accessed = type;
    effect->plan.access = bytes ? IR_ACCESS_WHOLE : IR_ACCESS_NONE;
    effect->plan.bytes = bytes * copies;
    /* The unit is then a byte, since a lane may be less. */
    effect->plan.is_scalable = type.is_scalable;
    effect->plan.lanes = type.is_scalable ? effect->plan.bytes : ir_type_lanes(type);
}

void ir_plan_plain_access(const struct ir_instruction *instruction, struct ir_effect *effect)
{
    struct ir_plan *plan = &effect->plan;
    if (instruction->opcode == IR_LOAD) {
        plan->load_address = 0;
        plan_whole(effect, instruction->type, 1);
    } else if (instruction->opcode == IR_STORE) {
        plan->store_address = 1;
        plan_whole(effect, operand_type(instruction, 0), 1);
    } else {
        plan->load_address = plan->store_address = 0;
        plan_whole(effect, operand_type(instruction, 1), 1);
    }
}

static void plan_lanes(struct ir_effect *effect, enum ir_access_form form, struct ir_type data,
                       unsigned copies)
{
    effect->is_unknown |= data.bits % 8 || !data.bits || !data.lanes;
    effect->accessed = form == IR_ACCESS_GATHER || form == IR_ACCESS_STRIDED ? lane_of(data) : data;
    effect->plan.access = form;
    effect->plan.bytes = data.bits / 8 * copies;
    effect->plan.lanes = data.lanes;
    effect->plan.is_scalable = data.is_scalable;
}

/* The first pointer, or vector of them, from `first` on. */
static int find_address(const struct ir_instruction *call, int first, bool is_vector)
{
    for (int i = first; i < ir_argument_count(call); i++) {
        struct ir_type type = call->operands[i].type;
        if (type.kind == IR_TYPE_POINTER && (type.lanes > 0) == is_vector)
            return i;
    }
    return IR_NO_OPERAND;
}

/* Structured loads return several vectors, and structured stores begin with them. */
static unsigned count_vectors(const struct ir_instruction *call, bool stores)
{
    if (!stores)
        return call->type.members ?: 1;
    int count = 1;
    while (operand_type(call, count).lanes && !ir_type_is_mask(operand_type(call, count)))
        count++;
    return count;
}

static void plan_x86_mask(const struct ir_instruction *call, int mask, struct ir_plan *plan)
{
    struct ir_type type = operand_type(call, mask);
    plan->mask = mask;
    plan->mask_form = ir_type_is_mask(type) ? IR_MASK_BOOLEANS
                      : type.lanes          ? IR_MASK_SIGNS
                                            : IR_MASK_BITS;
}

/* A gather takes (kept, base, indices, mask, scale), and a scatter (base, mask, indices, data,
 * scale). The indices or the data may have spare lanes. */
static int plan_x86_gather(const struct ir_instruction *call, bool stores, struct ir_effect *effect)
{
    enum { INDICES = 2, SCATTERED = 3, SCALE = 4 };
    struct ir_plan *plan = &effect->plan;
    plan_lanes(effect, IR_ACCESS_GATHER, stores ? operand_type(call, SCATTERED) : call->type, 1);
    plan_x86_mask(call, stores ? 1 : 3, plan);
    plan->index = INDICES;
    plan->scale = call->operands[SCALE].value;
    if (operand_type(call, INDICES).lanes < plan->lanes)
        plan->lanes = operand_type(call, INDICES).lanes;
    return stores ? 0 : 1;
}

/* The predicate is followed by a base and offsets, one of which is a vector. */
static int plan_sve_gather(const struct ir_instruction *call, const struct ir_rule *rule,
                           struct ir_type data, struct ir_effect *effect)
{
    struct ir_plan *plan = &effect->plan;
    plan_lanes(effect, IR_ACCESS_GATHER, data, 1);
    plan->index = plan->mask + 2;
    plan->scale = rule->traits & TRAIT_SCALED ? plan->bytes : 1;
    plan->index_is_unsigned = rule->traits & TRAIT_UNSIGNED;
    effect->is_unknown |= plan->index >= ir_argument_count(call);
    return plan->mask + 1;
}

static void plan_range(bool copies, struct ir_plan *plan)
{
    plan->access = IR_ACCESS_RANGE;
    plan->store_address = 0;
    plan->load_address = copies ? 1 : IR_NO_OPERAND;
    plan->length = 2;
}

/* The bit tests return the whole word or just a flag; the other operations take a value. */
static void plan_x86_atomic(const struct ir_instruction *call, struct ir_effect *effect)
{
    struct ir_type value = operand_type(call, 1);
    effect->plan.load_address = effect->plan.store_address = 0;
    plan_whole(effect, call->type.bits > value.bits ? call->type : value, 1);
}

/* Returns the operand that has the address. */
static int plan_vector_access(const struct ir_instruction *call, const struct ir_rule *rule,
                              struct ir_effect *effect)
{
    bool stores = rule->traits & TRAIT_STORES;
    struct ir_type data = stores ? operand_type(call, 0) : call->type;
    data.members = 0;
    int address = find_address(call, stores, rule->memory == MEMORY_POINTERS);
    ir_plan_booleans(call, true, &effect->plan);
    switch (rule->memory) {
    case MEMORY_VECTORS:
        if (effect->plan.mask == IR_NO_OPERAND)
            plan_whole(effect, data, count_vectors(call, stores));
        else
            plan_lanes(effect, IR_ACCESS_MASKED, data, count_vectors(call, stores));
        return address;
    case MEMORY_ELEMENTS:
        data.lanes = count_vectors(call, stores);
        plan_whole(effect, data, 1);
        return address;
    case MEMORY_PACKED:
        plan_lanes(effect, IR_ACCESS_PACKED, data, 1);
        return address;
    case MEMORY_STRIDED:
        effect->plan.index = address + 1;
        plan_lanes(effect, IR_ACCESS_STRIDED, data, 1);
        return address;
    case MEMORY_X86_MASKED: /* maskmovdqu alone has its data first */
        plan_x86_mask(call, 1, &effect->plan);
        address = find_address(call, 0, false);
        plan_lanes(effect, IR_ACCESS_MASKED, stores && !address ? operand_type(call, 2) : data, 1);
        return address;
    case MEMORY_X86_GATHER:
        return plan_x86_gather(call, stores, effect);
    case MEMORY_SVE_GATHER:
        return plan_sve_gather(call, rule, data, effect);
    default:
        plan_lanes(effect, IR_ACCESS_GATHER, data, 1);
        return address;
    }
}

void ir_plan_rule_access(const struct ir_instruction *call, const struct ir_rule *rule,
                         struct ir_effect *effect)
{
    struct ir_plan *plan = &effect->plan;
    if (rule->memory == MEMORY_SET || rule->memory == MEMORY_COPY) {
        plan_range(rule->memory == MEMORY_COPY, plan);
    } else if (rule->memory == MEMORY_RELATIVE) {
        plan_lanes(effect, IR_ACCESS_GATHER,
                   (struct ir_type){IR_TYPE_INTEGER, .lanes = 1, .bits = 32}, 1);
        plan->load_address = 0;
        plan->index = 1;
    } else if (rule->memory == MEMORY_ATOMIC) {
        plan_x86_atomic(call, effect);
    } else {
        int address = plan_vector_access(call, rule, effect);
        *(rule->traits & TRAIT_STORES ? &plan->store_address : &plan->load_address) = address;
        effect->is_unknown |= address == IR_NO_OPERAND;
    }
}

static enum access_type type_of(struct ir_type type)
{
    if (type.lanes > 1 || (type.lanes && type.is_scalable))
        return ACCESS_VECTOR;
    if (type.kind == IR_TYPE_INTEGER || type.kind == IR_TYPE_POINTER)
        return ACCESS_INTEGER;
    return ir_type_is_fp(type) ? ACCESS_FP : ACCESS_OTHER;
}

void ir_count_access(struct ir_effect *effect)
{
    const struct ir_plan *plan = &effect->plan;
    struct access *access = &effect->access;
    *access = (struct access){type_of(effect->accessed), 8 * plan->bytes, per_execution(1),
                              amount_times(effect->active, plan->bytes)};
    switch (plan->access) {
    case IR_ACCESS_WHOLE:
        access->bytes = plan->is_scalable ? effect->active : per_execution(plan->bytes);
        break;
    case IR_ACCESS_RANGE:
        access->bytes = effect->active;
        break;
    case IR_ACCESS_GATHER:
    case IR_ACCESS_STRIDED:
        access->count = effect->active;
        return;
    default:
        access->bits *= plan->lanes;
    }
    if (plan->is_scalable)
        access->bits = 0;
}
