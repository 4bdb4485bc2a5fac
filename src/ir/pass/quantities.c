/* Computes what the survey asks for. Every kind of mask is first made a vector of i1, and every
 * kind of gather a vector of addresses, so that those who read the records know only one of each.
 */
#include "ir/pass/body.h"
#include "ir/pass/emit.h"

static LLVMTypeRef lanes_of(const struct ir_plan *plan, LLVMTypeRef element)
{
    return plan->is_scalable ? LLVMScalableVectorType(element, plan->lanes)
                             : LLVMVectorType(element, plan->lanes);
}

static LLVMValueRef emit_vscale(struct pass *pass)
{
    return emit_intrinsic(pass, "llvm.vscale", pass->i64, NULL, 0);
}

static LLVMValueRef emit_splat(struct pass *pass, const struct ir_plan *plan, LLVMValueRef scalar)
{
    LLVMValueRef unknown = LLVMGetPoison(lanes_of(plan, LLVMTypeOf(scalar)));
    LLVMValueRef one = LLVMBuildInsertElement(pass->builder, unknown, scalar, number(pass, 0), "");
    return LLVMBuildShuffleVector(pass->builder, one, unknown,
                                  LLVMConstNull(lanes_of(plan, pass->i32)), "");
}

/* 0, 1, 2... */
static LLVMValueRef emit_lane_numbers(struct pass *pass, const struct ir_plan *plan,
                                      LLVMTypeRef element)
{
    if (plan->is_scalable)
        return emit_intrinsic(
            pass, LLVM_VERSION_MAJOR < 20 ? "llvm.experimental.stepvector" : "llvm.stepvector",
            lanes_of(plan, element), NULL, 0);
    LLVMValueRef *numbers = (LLVMValueRef *)need_memory(calloc(plan->lanes, sizeof *numbers));
    for (uint32_t i = 0; i < plan->lanes; i++)
        numbers[i] = LLVMConstInt(element, i, false);
    LLVMValueRef vector = LLVMConstVector(numbers, plan->lanes);
    free((void *)numbers);
    return vector;
}

static LLVMValueRef emit_first_lanes(struct pass *pass, const struct ir_plan *plan,
                                     LLVMValueRef vector)
{
    LLVMTypeRef wanted = lanes_of(plan, LLVMGetElementType(LLVMTypeOf(vector)));
    if (LLVMTypeOf(vector) == wanted)
        return vector;
    if (plan->is_scalable)
        return emit_intrinsic(pass, "llvm.vector.extract", wanted, VALUES(vector, number(pass, 0)));
    return LLVMBuildShuffleVector(pass->builder, vector, vector,
                                  emit_lane_numbers(pass, plan, pass->i32), "");
}

static LLVMValueRef emit_booleans(struct pass *pass, const struct ir_plan *plan, LLVMValueRef mask)
{
    LLVMTypeRef type = LLVMTypeOf(mask);
    if (plan->mask_form == IR_MASK_BOOLEANS)
        return mask;
    unsigned bits = LLVMSizeOfTypeInBits(pass->layout, type);
    if (plan->mask_form == IR_MASK_BITS)
        return LLVMBuildBitCast(pass->builder, mask,
                                LLVMVectorType(LLVMInt1TypeInContext(pass->context), bits), "");
    /* An MMX register has no lanes of its own. */
    unsigned lanes = is_vector(type) && LLVMGetVectorSize(type) >= plan->lanes
                         ? LLVMGetVectorSize(type)
                         : plan->lanes;
    LLVMTypeRef integers = LLVMVectorType(LLVMIntTypeInContext(pass->context, bits / lanes), lanes);
    return LLVMBuildICmp(pass->builder, LLVMIntSLT,
                         LLVMBuildBitCast(pass->builder, mask, integers, ""),
                         LLVMConstNull(integers), "");
}

static LLVMValueRef emit_mask(struct pass *pass, const struct ir_plan *plan,
                              LLVMValueRef instruction)
{
    LLVMValueRef mask = LLVMConstAllOnes(lanes_of(plan, LLVMInt1TypeInContext(pass->context)));
    if (plan->mask_form != IR_MASK_NONE)
        mask = emit_first_lanes(
            pass, plan, emit_booleans(pass, plan, operand_or_null(instruction, plan->mask)));
    if (plan->length == IR_NO_OPERAND)
        return mask;
    LLVMValueRef length = LLVMGetOperand(instruction, plan->length);
    LLVMValueRef is_below =
        LLVMBuildICmp(pass->builder, LLVMIntULT, emit_lane_numbers(pass, plan, LLVMTypeOf(length)),
                      emit_splat(pass, plan, length), "");
    return LLVMBuildSelect(pass->builder, is_below, mask, is_below, "");
}

static LLVMValueRef emit_active_count(struct pass *pass, const struct ir_plan *plan,
                                      LLVMValueRef instruction)
{
    LLVMValueRef mask = emit_mask(pass, plan, instruction);
    if (pass->is_x86 && !plan->is_scalable) {
        LLVMTypeRef type = LLVMIntTypeInContext(pass->context, plan->lanes);
        return emit_intrinsic(pass, "llvm.ctpop", type,
                              VALUES(LLVMBuildBitCast(pass->builder, mask, type, "")));
    }
    LLVMTypeRef type = lanes_of(plan, pass->i32);
    return emit_intrinsic(pass, "llvm.vector.reduce.add", type,
                          VALUES(LLVMBuildZExt(pass->builder, mask, type, "")));
}

/* Any scalar or vector of integers or pointers, as 64 bits in each lane. */
static LLVMValueRef emit_wide_lanes(struct pass *pass, const struct ir_plan *plan,
                                    LLVMValueRef value, bool is_signed)
{
    value = is_vector(LLVMTypeOf(value)) ? emit_first_lanes(pass, plan, value)
                                         : emit_splat(pass, plan, value);
    if (LLVMGetTypeKind(LLVMGetElementType(LLVMTypeOf(value))) == LLVMPointerTypeKind)
        return LLVMBuildPtrToInt(pass->builder, value, lanes_of(plan, pass->i64), "");
    return LLVMBuildIntCast2(pass->builder, value, lanes_of(plan, pass->i64), is_signed, "");
}

static LLVMValueRef emit_addresses(struct pass *pass, const struct ir_plan *plan,
                                   LLVMValueRef instruction)
{
    int base = plan->load_address != IR_NO_OPERAND ? plan->load_address : plan->store_address;
    LLVMValueRef addresses = emit_wide_lanes(pass, plan, LLVMGetOperand(instruction, base), false);
    if (plan->index != IR_NO_OPERAND) {
        LLVMValueRef index = emit_wide_lanes(pass, plan, LLVMGetOperand(instruction, plan->index),
                                             !plan->index_is_unsigned);
        LLVMValueRef scale = plan->access == IR_ACCESS_STRIDED
                                 ? emit_lane_numbers(pass, plan, pass->i64)
                                 : emit_splat(pass, plan, number(pass, plan->scale));
        addresses = LLVMBuildAdd(pass->builder, addresses,
                                 LLVMBuildMul(pass->builder, index, scale, ""), "");
    }
    return LLVMBuildSelect(pass->builder, emit_mask(pass, plan, instruction), addresses,
                           LLVMConstNull(LLVMTypeOf(addresses)), "");
}

bool is_one_word(const struct quantity *quantity)
{
    return quantity->kind != QUANTITY_MASK && quantity->kind != QUANTITY_ADDRESSES;
}

LLVMValueRef emit_quantity(struct body *body, const struct quantity *quantity)
{
    struct pass *pass = body->pass;
    LLVMValueRef value = in_body(body, quantity->value);
    switch (quantity->kind) {
    case QUANTITY_FRAME:
        return body->frame;
    case QUANTITY_VSCALE:
        return emit_vscale(pass);
    case QUANTITY_SCALED:
        value = emit_word(pass, value);
        return LLVMBuildMul(pass->builder, value, emit_vscale(pass), "");
    case QUANTITY_ACTIVE:
        return emit_word(pass, emit_active_count(pass, &quantity->plan, value));
    default:
        return emit_word(pass, value);
    }
}

void emit_into_record(struct body *body, LLVMValueRef record, const struct word *word)
{
    struct pass *pass = body->pass;
    const struct ir_plan *plan = &word->quantity.plan;
    if (is_one_word(&word->quantity)) {
        emit_record_word(pass, record, word->number, emit_quantity(body, &word->quantity));
        return;
    }
    LLVMValueRef instruction = in_body(body, word->quantity.value),
                 lanes = number(pass, plan->lanes);
    if (plan->is_scalable)
        lanes = LLVMBuildMul(pass->builder, emit_vscale(pass), lanes, "");
    emit_record_word(pass, record, word->number, lanes);
    emit_record_word(pass, record, word->number + 1,
                     word->quantity.kind == QUANTITY_ADDRESSES
                         ? emit_addresses(pass, plan, instruction)
                         : LLVMBuildZExt(pass->builder, emit_mask(pass, plan, instruction),
                                         lanes_of(plan, pass->i8), ""));
}
