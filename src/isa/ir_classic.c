#include "isa/ir_classic.h"

#include <stdio.h>

#include "isa/ir_effect.h"

static const struct {
    const char *key, *label;
} names[] = {
#define AS_NAMES(name, key, label) {key, label},
    IR_CLASSIC_TABLE(AS_NAMES)
#undef AS_NAMES
};

const char *ir_classic_key(enum ir_classic_counter counter)
{
    return names[counter].key;
}

const char *ir_classic_label(enum ir_classic_counter counter)
{
    return names[counter].label;
}

/* One instruction being counted. */
struct account {
    const struct ir_instruction *instruction;
    struct ir_effect effect;
    struct ir_runs runs;
    __uint128_t values[CLASSIC_COUNT];
};

static bool is_fp_work(const struct ir_effect *effect)
{
    return effect->work.kind == WORK_FLOP || effect->work.kind == WORK_FP_OTHER ||
           effect->changes_sign;
}

/* An intrinsic that stands for arithmetic on floating-point values, or for loads or stores. */
static bool is_no_call(const struct ir_instruction *instruction, const struct ir_effect *effect)
{
    bool accesses = effect->plan.access != IR_ACCESS_NONE && effect->plan.access != IR_ACCESS_RANGE;
    return instruction->opcode == IR_CALL && ir_is_intrinsic(instruction) &&
           (is_fp_work(effect) || accesses);
}

static __uint128_t bits_of(const struct account *account, struct ir_type type)
{
    const struct ir_effect *effect = &account->effect;
    uint64_t bits = ir_type_number_bits(type);
    bool is_padded = type.lanes && account->instruction->flags & IR_UNDER_LANE_MASK;
    if ((is_padded || (type.is_scalable && effect->plan.is_scalable)) && effect->plan.lanes)
        return bits / effect->plan.lanes * ir_total(effect->active, account->runs);
    return (__uint128_t)bits * account->runs.executions;
}

static uint32_t described_operands(const struct ir_instruction *instruction)
{
    return instruction->operand_count < IR_MAX_OPERANDS ? instruction->operand_count
                                                        : IR_MAX_OPERANDS;
}

static __uint128_t instruction_bits(const struct account *account)
{
    const struct ir_instruction *instruction = account->instruction;
    __uint128_t bits = bits_of(account, instruction->type) +
                       (__uint128_t)instruction->rest.variable_bits * account->runs.executions;
    for (uint32_t i = 0; i < described_operands(instruction); i++)
        if (instruction->operands[i].source != IR_FROM_CONSTANT)
            bits += bits_of(account, instruction->operands[i].type);
    return bits;
}

/* A constant index is an addition, and any other a multiplication too. */
static void count_indices(struct account *account)
{
    const struct ir_instruction *gep = account->instruction;
    __uint128_t runs = account->runs.executions, *values = account->values;
    uint32_t described = described_operands(gep);
    values[CLASSIC_INTEGER_OPS] = runs * (gep->operand_count - described + gep->rest.variables);
    values[CLASSIC_OP_BITS] = 3 * runs * (gep->rest.constant_bits + 2 * gep->rest.variable_bits);
    for (uint32_t i = 1; i < described; i++) {
        int operations = gep->operands[i].source == IR_FROM_CONSTANT ? 1 : 2;
        values[CLASSIC_INTEGER_OPS] += operations * runs;
        values[CLASSIC_OP_BITS] += 3 * bits_of(account, gep->operands[i].type) * operations;
    }
}

static enum ir_classic_counter terminator_counter(const struct ir_instruction *instruction)
{
    switch (instruction->opcode) {
    case IR_BR:
        if (ir_flow(instruction) == FLOW_BRANCH)
            return CLASSIC_NOT_TAKEN;
        return instruction->flags & IR_MANDATORY ? CLASSIC_JUMPS_MANDATORY
                                                 : CLASSIC_JUMPS_REMOVABLE;
    case IR_INDIRECTBR:
        return CLASSIC_INDIRECT_BRANCHES;
    case IR_SWITCH:
        return CLASSIC_SWITCHES;
    case IR_RET:
        return CLASSIC_RETURNS;
    case IR_INVOKE:
        return CLASSIC_INVOKES;
    default:
        return CLASSIC_OTHER_BRANCHES;
    }
}

static void count_terminator(struct account *account)
{
    enum ir_classic_counter counter = terminator_counter(account->instruction);
    account->values[CLASSIC_TERMINATORS] = account->values[counter] = account->runs.executions;
    if (counter == CLASSIC_NOT_TAKEN) {
        account->values[CLASSIC_TAKEN] = account->runs.taken;
        account->values[CLASSIC_NOT_TAKEN] -= account->runs.taken;
    }
}

/* A memset or memcpy moves bytes, but is a call rather than a load or store. */
static void count_accesses(struct account *account)
{
    const struct ir_effect *effect = &account->effect;
    bool loads = effect->plan.load_address != IR_NO_OPERAND;
    bool stores = effect->plan.store_address != IR_NO_OPERAND;
    __uint128_t count = ir_total(effect->access.count, account->runs), *values = account->values;
    __uint128_t bytes = ir_total(effect->access.bytes, account->runs);
    values[CLASSIC_BYTES_LOADED] = loads ? bytes : 0;
    values[CLASSIC_BYTES_STORED] = stores ? bytes : 0;
    if (effect->plan.access == IR_ACCESS_RANGE) {
        values[loads ? CLASSIC_MEMCPY_CALLS : CLASSIC_MEMSET_CALLS] = count;
        values[loads ? CLASSIC_MEMCPY_BYTES : CLASSIC_MEMSET_BYTES] = bytes;
    } else {
        values[CLASSIC_LOADS] = loads ? count : 0;
        values[CLASSIC_STORES] = stores ? count : 0;
    }
}

static __uint128_t result_lanes(const struct account *account)
{
    struct ir_type type = account->instruction->type;
    if (type.lanes && (type.is_scalable || account->instruction->flags & IR_UNDER_LANE_MASK))
        return ir_total(account->effect.active, account->runs);
    return (__uint128_t)ir_type_lanes(type) * account->runs.executions;
}

static void count_operations(struct account *account)
{
    const struct ir_instruction *instruction = account->instruction;
    enum ir_opcode opcode = instruction->opcode;
    bool is_intrinsic_work = is_no_call(instruction, &account->effect);
    __uint128_t *values = account->values;
    if (opcode == IR_PHI || opcode == IR_BITCAST || opcode == IR_LANDINGPAD || opcode == IR_LOAD ||
        opcode == IR_STORE || (is_intrinsic_work && !account->effect.work.lanes))
        return;
    values[CLASSIC_OP_BITS] = instruction_bits(account);
    if (ir_is_terminator(opcode))
        count_terminator(account);
    else if (opcode == IR_CALL && !is_intrinsic_work)
        values[CLASSIC_CALLS] = account->runs.executions;
    else if (opcode == IR_GETELEMENTPTR)
        count_indices(account);
    else if (!is_fp_work(&account->effect))
        values[CLASSIC_INTEGER_OPS] = result_lanes(account);
    if (is_fp_work(&account->effect)) {
        values[CLASSIC_FLOPS] = ir_total(account->effect.work.operations, account->runs);
        values[CLASSIC_FLOP_BITS] = values[CLASSIC_OP_BITS];
    }
}

static bool find_shape(const struct ir_instruction *instruction, const struct ir_effect *effect,
                       struct ir_vector_shape *shape)
{
    const struct work *work = &effect->work;
    struct ir_type type = instruction->type;
    enum ir_opcode opcode = instruction->opcode;
    if (ir_is_call(opcode)) {
        *shape = (struct ir_vector_shape){work->lanes, work->lane_bits, true,
                                          work->layout == LAYOUT_SCALABLE};
        return is_fp_work(effect) && work->layout != LAYOUT_SCALAR;
    }
    *shape = (struct ir_vector_shape){type.lanes, type.bits,
                                      ir_type_is_fp(type) || is_fp_work(effect), type.is_scalable};
    return type.lanes && opcode != IR_LOAD && opcode != IR_INSERTELEMENT &&
           opcode != IR_EXTRACTVALUE;
}

bool ir_classic_vector_shape(const struct ir_instruction *instruction,
                             struct ir_vector_shape *shape)
{
    struct ir_effect effect = ir_effect(instruction);
    return find_shape(instruction, &effect, shape);
}

static void count_vector_operation(struct account *account)
{
    struct ir_vector_shape shape;
    if (!find_shape(account->instruction, &account->effect, &shape))
        return;
    __uint128_t runs = account->runs.executions;
    account->values[CLASSIC_VECTOR_OPS] = runs;
    account->values[CLASSIC_VECTOR_LANE_BITS] = runs * shape.lane_bits;
    account->values[CLASSIC_VECTOR_LANES] = account->effect.plan.measure
                                                ? ir_total(account->effect.active, account->runs)
                                                : runs * shape.lanes;
}

bool ir_classic_add(const struct ir_instruction *instruction, struct ir_runs runs,
                    struct ir_classic *sum)
{
    struct account account = {instruction, ir_effect(instruction), runs, {0}};
    __uint128_t *values = account.values;
    if (account.effect.plan.access != IR_ACCESS_NONE)
        count_accesses(&account);
    count_operations(&account);
    count_vector_operation(&account);
    values[CLASSIC_INSTRUCTIONS] = runs.executions;
    values[CLASSIC_OPS] = values[CLASSIC_LOADS] + values[CLASSIC_STORES] + values[CLASSIC_FLOPS] +
                          values[CLASSIC_INTEGER_OPS] + values[CLASSIC_TERMINATORS] +
                          values[CLASSIC_CALLS];
    bool overflows = false;
    for (int i = 0; i < CLASSIC_COUNT; i++)
        overflows |= __builtin_add_overflow(sum->values[i], values[i], &sum->values[i]);
    return !overflows;
}

enum { WIDTHS = 6, ODD_WIDTH = WIDTHS - 1, KINDS = 3, OTHER_KIND = KINDS - 1 };

/* What a pointer points to is not known, so it is taken for an oddly sized "other" value. */
int ir_type_class_of(struct ir_type type, bool is_store)
{
    bool is_pointer = type.kind == IR_TYPE_POINTER && !type.lanes;
    int width = 0, kind = type.kind == IR_TYPE_INTEGER ? 0 : ir_type_is_fp(type) ? 1 : OTHER_KIND;
    while (width < ODD_WIDTH && (kind == OTHER_KIND || type.bits != 8U << width))
        width++;
    return (((is_store * 2 + is_pointer) * 2 + (type.lanes > 0)) * WIDTHS + width) * KINDS + kind;
}

void ir_classic_add_types(const struct ir_instruction *instruction, struct ir_runs runs,
                          uint64_t by_type[IR_TYPE_CLASSES])
{
    struct ir_traffic traffic;
    if (!ir_traffic_of(instruction, runs, &traffic) || traffic.type.kind == IR_TYPE_VOID)
        return;
    by_type[ir_type_class_of(traffic.type, false)] += traffic.loads;
    by_type[ir_type_class_of(traffic.type, true)] += traffic.stores;
}

void ir_type_class_name(int type_class, char name[IR_TYPE_CLASS_NAME_SIZE])
{
    static const char *const widths[WIDTHS] = {"8-bit",  "16-bit",  "32-bit",
                                               "64-bit", "128-bit", "oddly sized"};
    static const char *const kinds[KINDS] = {"integers", "floating-point values",
                                             "\"other\" values (not integers or FP values)"};
    int form = type_class / KINDS / WIDTHS;
    snprintf(name, IR_TYPE_CLASS_NAME_SIZE, "%s of %s%s%s %s", form & 4 ? "stores" : "loads",
             form & 2 ? "pointers to " : "", form & 1 ? "vectors of " : "",
             widths[type_class / KINDS % WIDTHS], kinds[type_class % KINDS]);
}

struct ir_dependency ir_classic_dependency(const struct ir_instruction *instruction)
{
    struct ir_dependency dependency = {
        instruction->opcode, {IR_NO_SOURCE, IR_NO_SOURCE}, instruction->operand_count > 2};
    for (uint32_t i = 0; i < instruction->operand_count && i < 2; i++) {
        uint8_t source = instruction->operands[i].source;
        dependency.sources[i] = source == IR_FROM_ARGUMENT ? IR_FROM_CONSTANT : source;
    }
    return dependency;
}

const char *ir_source_class_name(uint8_t source)
{
    if (source < IR_OPCODE_COUNT)
        return ir_opcode_class_name(source);
    return source == IR_NO_SOURCE ? "" : "[Constant]";
}
