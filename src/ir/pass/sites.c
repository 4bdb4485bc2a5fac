/* Describes what must be learnt of an instruction as it runs: its units and its addresses. */
#include "ir/abi.h"
#include "ir/pass/lane_masks.h"
#include "ir/pass/source.h"
#include "ir/pass/survey.h"
#include "ir/pass/unit.h"

enum { MAX_VSCALE = 16, MAX_STEPS_TO_BASE = 16 };

static bool are_same(const struct quantity *a, const struct quantity *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind != QUANTITY_ACTIVE && a->kind != QUANTITY_MASK)
        return a->value == b->value;
    return a->plan.lanes == b->plan.lanes && a->plan.is_scalable == b->plan.is_scalable &&
           a->plan.mask_form == b->plan.mask_form &&
           operand_or_null(a->value, a->plan.mask) == operand_or_null(b->value, b->plan.mask) &&
           operand_or_null(a->value, a->plan.length) == operand_or_null(b->value, b->plan.length);
}

static uint64_t words_of(const struct quantity *quantity)
{
    uint64_t lanes = (uint64_t)quantity->plan.lanes * (quantity->plan.is_scalable ? MAX_VSCALE : 1);
    if (quantity->kind == QUANTITY_MASK)
        return 1 + (lanes + 7) / 8;
    return quantity->kind == QUANTITY_ADDRESSES ? 1 + lanes : 1;
}

uint16_t survey_word(struct survey *survey, struct quantity quantity)
{
    struct piece *piece = open_piece(survey);
    struct ir_unit_block *block = block_of(survey, piece);
    for (size_t i = piece->first_word; i < survey->words.count; i++)
        if (are_same(&survey->words.items[i].quantity, &quantity))
            return survey->words.items[i].number;
    if (block->word_count + words_of(&quantity) > SONDE_IR_MAX_WORDS)
        fail("'%s' has a masked access of %u lanes, which is too many to record",
             symbol_of(survey->function), quantity.plan.lanes);
    uint16_t first = block->word_count + 1;
    APPEND(&survey->words, (struct word){quantity, first});
    piece->word_count++;
    block->word_count += words_of(&quantity);
    return first;
}

static uint32_t counter_of_amount(struct survey *survey, LLVMValueRef instruction,
                                  struct quantity quantity)
{
    struct piece *piece = open_piece(survey);
    for (size_t i = piece->first_amount; i < survey->amounts.count; i++)
        if (are_same(&survey->amounts.items[i].quantity, &quantity))
            return survey->amounts.items[i].counter;
    struct amount amount = {quantity, instruction, unit_new_counter(survey->pass)};
    APPEND(&survey->amounts, amount);
    piece->amount_count++;
    return amount.counter;
}

/* A factor times a quantity; or the factor alone. */
struct size {
    uint64_t factor;
    bool is_constant;
    struct quantity quantity;
};

static struct size constant_size(uint64_t factor, bool is_scalable)
{
    return (struct size){factor, !is_scalable, {.kind = QUANTITY_VSCALE}};
}

static struct size size_of_value(LLVMValueRef value)
{
    if (LLVMIsAConstantInt(value))
        return constant_size(LLVMConstIntGetZExtValue(value), false);
    return (struct size){1, false, {.kind = QUANTITY_VALUE, .value = value}};
}

static struct size active_lanes(LLVMValueRef instruction, const struct ir_plan *plan)
{
    LLVMValueRef mask = plan->mask_form ? LLVMGetOperand(instruction, plan->mask) : NULL;
    if (plan->length == IR_NO_OPERAND && (!mask || mask == LLVMConstAllOnes(LLVMTypeOf(mask))))
        return constant_size(plan->lanes, plan->is_scalable);
    return (struct size){1, false, {QUANTITY_ACTIVE, instruction, *plan}};
}

static void add_site(struct survey *survey, struct ir_unit_site site, struct size size)
{
    struct ir_unit_block *block = block_of(survey, open_piece(survey));
    site.instruction = block->instruction_count;
    site.bytes = size.factor;
    if (!size.is_constant)
        site.detail = survey_word(survey, size.quantity);
    if (site.form == IR_SITE_SIZED && size.is_constant)
        site.form = IR_SITE_PLAIN;
    if (site.form != IR_SITE_ALLOCA)
        site.object = IR_UNIT_NONE;
    APPEND(&survey->pass->tables.sites, site);
    block->site_count++;
}

static void take_units(struct survey *survey, LLVMValueRef instruction, struct size units,
                       struct ir_instruction *code)
{
    struct ir_unit_block *block = block_of(survey, open_piece(survey));
    if (units.is_constant && units.factor <= IR_MAX_FIXED_UNITS) {
        code->flags |= IR_UNITS_FIXED;
        code->fixed_units = units.factor;
        return;
    }
    code->flags |= IR_UNITS_MEASURED;
    uint32_t counter =
        units.is_constant ? block->counter : counter_of_amount(survey, instruction, units.quantity);
    APPEND(&survey->pass->tables.sums,
           (struct ir_unit_sum){units.factor, block->instruction_count, counter});
    block->sum_count++;
    if (units.is_constant)
        units = (struct size){
            1, false, {.value = LLVMConstInt(survey->pass->i64, units.factor, false)}};
    add_site(survey, (struct ir_unit_site){.form = IR_SITE_UNITS}, units);
}

/* Work on interleaved data has several lanes for each of the mask's. */
static struct size unpadded_lanes(LLVMValueRef mask, struct ir_plan plan)
{
    uint32_t factor = plan.lanes / LLVMGetVectorSize(LLVMTypeOf(mask));
    if (LLVMIsAConstant(mask))
        return constant_size((uint64_t)factor * true_lanes(mask), false);
    plan.lanes /= factor;
    plan.mask_form = IR_MASK_BOOLEANS;
    plan.mask = MASK_IS_VALUE;
    return (struct size){factor, false, {QUANTITY_ACTIVE, mask, plan}};
}

static bool fits(LLVMValueRef mask, const struct ir_plan *plan)
{
    LLVMTypeRef type = LLVMTypeOf(mask);
    return plan->lanes % LLVMGetVectorSize(type) == 0 &&
           plan->is_scalable == (LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind);
}

static void take_measure(struct survey *survey, LLVMValueRef instruction,
                         const struct ir_plan *plan, struct ir_instruction *code)
{
    LLVMValueRef mask = (LLVMValueRef)map_get(&survey->tails.masks, instruction);
    if (plan->is_plain_work && mask && fits(mask, plan)) {
        code->flags |= IR_UNDER_LANE_MASK;
        take_units(survey, instruction, unpadded_lanes(mask, *plan), code);
        return;
    }
    if (plan->is_plain_work && (mask || map_get(&survey->tails.doubted, instruction)))
        code->flags |= IR_COUNTS_PADDING;
    if (plan->measure == IR_MEASURE_LANES)
        take_units(survey, instruction, active_lanes(instruction, plan), code);
    else if (plan->measure == IR_MEASURE_LENGTH)
        take_units(survey, instruction, size_of_value(LLVMGetOperand(instruction, plan->length)),
                   code);
}

static bool is_element_pointer(LLVMValueRef value)
{
    return LLVMIsAGetElementPtrInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

/* So that the accesses of an unrolled loop, or to the fields of a structure, share one word. */
static LLVMValueRef without_displacement(const struct pass *pass, LLVMValueRef address,
                                         int64_t *displacement)
{
    for (int step = 0; step < MAX_STEPS_TO_BASE && is_element_pointer(address); step++) {
        if (LLVMGetNumOperands(address) != 2 || !LLVMIsAConstantInt(LLVMGetOperand(address, 1)))
            break;
        bool is_scalable;
        uint64_t bytes =
            allocated_bytes(pass->layout, LLVMGetGEPSourceElementType(address), &is_scalable);
        if (is_scalable)
            break;
        *displacement += bytes * LLVMConstIntGetSExtValue(LLVMGetOperand(address, 1));
        address = LLVMGetOperand(address, 0);
    }
    return address;
}

static void describe_origin(struct pass *pass, LLVMValueRef address, struct ir_unit_site *site)
{
    if (LLVMIsAConstant(address))
        site->flags |= IR_SITE_IS_CONSTANT;
    for (int step = 0; step < MAX_STEPS_TO_BASE && is_element_pointer(address); step++)
        address = LLVMGetOperand(address, 0);
    if (LLVMIsAAllocaInst(address))
        site->flags |= IR_SITE_IS_STACK;
    if (LLVMIsAGlobalVariable(address))
        site->symbol = unit_text(pass, symbol_of(address));
}

static uint8_t access_flags(const struct pass *pass, LLVMValueRef instruction,
                            const struct ir_instruction *code)
{
    bool is_atomic =
        code->flags & IR_ATOMIC || code->opcode == IR_ATOMICRMW || code->opcode == IR_CMPXCHG;
    bool is_non_temporal =
        LLVMGetMetadata(instruction, LLVMGetMDKindIDInContext(pass->context, "nontemporal", 11));
    return (is_atomic ? IR_SITE_IS_ATOMIC : 0) | (is_non_temporal ? IR_SITE_IS_NON_TEMPORAL : 0);
}

static struct size size_of_access(LLVMValueRef instruction, const struct ir_plan *plan,
                                  uint8_t *form)
{
    struct size size = constant_size(plan->bytes, plan->is_scalable);
    *form = IR_SITE_SIZED;
    if (plan->access == IR_ACCESS_RANGE) {
        *form = IR_SITE_RANGE;
        size = size_of_value(LLVMGetOperand(instruction, plan->length));
    } else if (plan->access == IR_ACCESS_GATHER || plan->access == IR_ACCESS_STRIDED) {
        *form = IR_SITE_GATHER;
        size = (struct size){plan->bytes, false, {QUANTITY_ADDRESSES, instruction, *plan}};
    } else if (plan->access != IR_ACCESS_WHOLE) {
        size = active_lanes(instruction, plan);
        size.factor *= plan->bytes;
        if (plan->access == IR_ACCESS_MASKED && size.quantity.kind == QUANTITY_ACTIVE) {
            *form = IR_SITE_MASKED;
            size.quantity.kind = QUANTITY_MASK;
        }
    }
    return size;
}

static void take_access(struct survey *survey, LLVMValueRef instruction, const struct ir_plan *plan,
                        int operand, uint8_t flags)
{
    struct pass *pass = survey->pass;
    LLVMValueRef address = LLVMGetOperand(instruction, operand);
    struct ir_unit_site site = {.flags = flags};
    struct size size = size_of_access(instruction, plan, &site.form);
    const char *line = (const char *)map_get(&pass->printed, instruction);
    if (line)
        site.text = unit_bytes_as_text(pass, line, strcspn(line, "\n"));
    describe_origin(pass, address, &site);
    if (site.form == IR_SITE_GATHER) {
        site.flags &= ~IR_SITE_IS_CONSTANT;
    } else {
        LLVMValueRef base = without_displacement(pass, address, &site.displacement);
        site.word = survey_word(survey, (struct quantity){.kind = QUANTITY_VALUE, .value = base});
    }
    add_site(survey, site, size);
}

static void take_alloca(struct survey *survey, LLVMValueRef instruction)
{
    bool is_scalable;
    uint64_t bytes =
        allocated_bytes(survey->pass->layout, LLVMGetAllocatedType(instruction), &is_scalable);
    struct size size = size_of_value(LLVMGetOperand(instruction, 0));
    if (is_scalable && size.is_constant)
        size = constant_size(size.factor, true);
    else if (is_scalable)
        size.quantity.kind = QUANTITY_SCALED;
    size.factor *= bytes;
    struct ir_unit_site site = {.form = IR_SITE_ALLOCA, .flags = IR_SITE_IS_STACK};
    site.object = survey_alloca(survey, instruction);
    site.word =
        survey_word(survey, (struct quantity){.kind = QUANTITY_VALUE, .value = instruction});
    add_site(survey, site, size);
}

void survey_sites(struct survey *survey, LLVMValueRef instruction, struct ir_instruction *code)
{
    struct ir_plan plan = ir_plan(code);
    if (code->opcode == IR_ALLOCA)
        take_alloca(survey, instruction);
    take_measure(survey, instruction, &plan, code);
    if (plan.access == IR_ACCESS_NONE)
        return;
    uint8_t flags = access_flags(survey->pass, instruction, code);
    if (plan.load_address != IR_NO_OPERAND)
        take_access(survey, instruction, &plan, plan.load_address, flags);
    if (plan.store_address != IR_NO_OPERAND)
        take_access(survey, instruction, &plan, plan.store_address, flags | IR_SITE_IS_STORE);
}
