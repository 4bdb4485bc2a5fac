/* In a loop whose remainder is folded in, only the accesses have a mask. The arithmetic between
 * them runs on all lanes, also those of iterations that do not exist.
 *
 * An unrolled loop has several lane masks, so each instruction's is found from its uses: a masked
 * store or a select needs only the lanes of its lane mask, and lane-wise arithmetic needs of its
 * operands what is needed of itself. Of two lane masks the earlier covers the later. Phis are not
 * followed, so one pass against the order of dominance settles all. */
#include "ir/pass/tails.h"

#include "ir/pass/lane_masks.h"

/* What is needed of a value is a lane mask, ALL_LANES, or NULL if nothing is known. */
static char all_lanes;
#define ALL_LANES ((LLVMValueRef)(void *)&all_lanes)

struct search {
    ARRAY(LLVMValueRef) order; /* each comes after those that dominate it */
    struct map places, needs;
};

static bool is_vector_value(LLVMValueRef value)
{
    return is_vector(LLVMTypeOf(value));
}

static void list_in_order(struct search *search, LLVMValueRef function)
{
    ARRAY(LLVMBasicBlockRef) reached = {0};
    APPEND(&reached, LLVMGetEntryBasicBlock(function));
    for (size_t i = 0; i < reached.count; i++) {
        EACH_INSTRUCTION (instruction, reached.items[i])
            map_set(&search->places, instruction, APPEND(&search->order, instruction) + 1);
        LLVMValueRef end = LLVMGetBasicBlockTerminator(reached.items[i]);
        for (unsigned next = 0; next < LLVMGetNumSuccessors(end); next++) {
            if (!map_get(&search->places, LLVMGetSuccessor(end, next)))
                APPEND(&reached, LLVMGetSuccessor(end, next));
            map_set(&search->places, LLVMGetSuccessor(end, next), true);
        }
    }
    array_free(&reached);
}

/* For two values that both dominate a third, this says which dominates the other. */
static bool comes_before(const struct search *search, LLVMValueRef a, LLVMValueRef b)
{
    return map_get(&search->places, a) < map_get(&search->places, b);
}

static void need(struct search *search, LLVMValueRef value, LLVMValueRef lanes)
{
    if (!lanes || !LLVMIsAInstruction(value) || !is_vector_value(value))
        return;
    LLVMValueRef known = (LLVMValueRef)map_get(&search->needs, value);
    if (!known || lanes == ALL_LANES || (known != ALL_LANES && comes_before(search, lanes, known)))
        map_set(&search->needs, value, (uintptr_t)lanes);
}

static LLVMValueRef or_all(LLVMValueRef mask)
{
    return mask ? mask : ALL_LANES;
}

static bool is_masked_access(LLVMValueRef instruction)
{
    return has_prefix(callee_symbol(instruction), "llvm.masked.");
}

static LLVMValueRef mask_of_access(LLVMValueRef call)
{
    for (int i = (int)LLVMGetNumArgOperands(call) - 1; i >= 0; i--)
        if (is_mask(LLVMGetOperand(call, i)))
            return lane_mask_of_access(call, LLVMGetOperand(call, i));
    return NULL;
}

/* Without masked stores, each lane is taken out in a block of its own, if its bit is set. */
static LLVMValueRef mask_that_guards(LLVMValueRef instruction)
{
    LLVMUseRef edge = LLVMGetFirstUse(LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction)));
    if (!edge || LLVMGetNextUse(edge))
        return NULL;
    LLVMValueRef branch = LLVMGetUser(edge);
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
        !LLVMIsAExtractElementInst(LLVMGetCondition(branch)))
        return NULL;
    bool is_true_side = LLVMGetSuccessor(branch, 0) == LLVMGetInstructionParent(instruction);
    return is_true_side ? lane_mask_behind(LLVMGetOperand(LLVMGetCondition(branch), 0)) : NULL;
}

static bool is_lane_wise(LLVMValueRef instruction)
{
    if (!is_vector_value(instruction))
        return false;
    const char *callee = callee_symbol(instruction);
    if (is_call_like(instruction))
        return has_prefix(callee, "_ZGV") ||
               (has_prefix(callee, "llvm.") && !has_prefix(callee, "llvm.x86.") &&
                !has_prefix(callee, "llvm.aarch64."));
    return true;
}

static LLVMValueRef needed_by(const struct search *search, LLVMValueRef user, int operand)
{
    if (is_masked_access(user))
        return is_mask(LLVMGetOperand(user, operand)) ? ALL_LANES : or_all(mask_of_access(user));
    if (LLVMIsAExtractElementInst(user))
        return mask_that_guards(user);
    LLVMValueRef mask = NULL;
    if (LLVMIsASelectInst(user) && operand == 1)
        mask = lane_mask_behind(LLVMGetOperand(user, 0));
    if (!mask && is_mask(user) && !lane_mask_behind(LLVMGetOperand(user, operand)))
        mask = lane_mask_behind(user);
    if (mask && mask != user)
        return mask;
    return is_lane_wise(user) ? (LLVMValueRef)map_get(&search->needs, user) : ALL_LANES;
}

/* A sum that is kept in order takes in a vector in each iteration, with a constant for padding. */
static LLVMValueRef mask_of_reduction(LLVMValueRef call)
{
    LLVMValueRef vector = LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1);
    if (!LLVMIsASelectInst(vector) || !LLVMIsAConstant(LLVMGetOperand(vector, 2)))
        return NULL;
    return lane_mask_behind(LLVMGetOperand(vector, 0));
}

/* For what only a phi uses, such as the step of an induction. */
static LLVMValueRef mask_of_operands(const struct search *search, LLVMValueRef instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        LLVMValueRef mask = (LLVMValueRef)map_get(&search->needs, operand);
        if (LLVMIsAInstruction(mask == ALL_LANES ? NULL : mask) &&
            LLVMGetInstructionParent(mask) == LLVMGetInstructionParent(operand))
            return mask;
    }
    return NULL;
}

/* What comes before a loop is the same for all its iterations, and has no padding. */
static bool shares_loop(LLVMValueRef instruction, LLVMValueRef later_mask)
{
    LLVMBasicBlockRef basic_block = LLVMGetInstructionParent(instruction);
    LLVMValueRef end = LLVMGetBasicBlockTerminator(basic_block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
        if (LLVMGetSuccessor(end, i) == basic_block)
            return true;
    return basic_block == LLVMGetInstructionParent(later_mask);
}

/* Arithmetic may have sunk into the block of one lane, where only that lane is wanted of it. */
static bool is_in_block_of_one_lane(LLVMValueRef instruction)
{
    LLVMBasicBlockRef basic_block = LLVMGetInstructionParent(instruction);
    return LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVectorTypeKind &&
           mask_that_guards(instruction) &&
           LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(basic_block)) == 1;
}

static LLVMValueRef one_lane_of(LLVMValueRef vector)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(vector));
    LLVMTypeRef boolean = LLVMInt1TypeInContext(context);
    LLVMTypeRef type = LLVMVectorType(boolean, LLVMGetVectorSize(LLVMTypeOf(vector)));
    return LLVMConstInsertElement(LLVMConstNull(type), LLVMConstAllOnes(boolean),
                                  LLVMConstNull(LLVMInt32TypeInContext(context)));
}

static void settle(const struct search *search, LLVMValueRef instruction, struct tails *tails)
{
    LLVMValueRef mask = (LLVMValueRef)map_get(&search->needs, instruction);
    if (has_prefix(callee_symbol(instruction), "llvm.vector.reduce."))
        mask = mask_of_reduction(instruction);
    else if (!mask && is_vector_value(instruction) && !LLVMIsAPHINode(instruction))
        mask = mask_of_operands(search, instruction);
    if (!mask || mask == ALL_LANES)
        return;
    if (is_in_block_of_one_lane(instruction))
        mask = one_lane_of(instruction);
    if (comes_before(search, mask, instruction))
        map_set(&tails->masks, instruction, (uintptr_t)mask);
    else if (shares_loop(instruction, mask))
        map_set(&tails->doubted, instruction, true);
}

static bool has_lane_masks(LLVMValueRef function)
{
    EACH_BASIC_BLOCK (basic_block, function)
        EACH_INSTRUCTION (each, basic_block)
            if (is_masked_access(each) ? mask_of_access(each) : lane_mask_behind(each))
                return true;
    return false;
}

void tails_find(LLVMValueRef function, struct tails *tails)
{
    struct search search = {0};
    if (!has_lane_masks(function))
        return;
    list_in_order(&search, function);
    for (size_t at = search.order.count; at-- > 0;) {
        LLVMValueRef user = search.order.items[at];
        for (int i = 0; !LLVMIsAPHINode(user) && i < LLVMGetNumOperands(user); i++)
            if (is_vector_value(LLVMGetOperand(user, i)))
                need(&search, LLVMGetOperand(user, i), needed_by(&search, user, i));
    }
    ARRAY_EACH (instruction, &search.order)
        settle(&search, *instruction, tails);
    array_free(&search.order);
    map_free(&search.places);
    map_free(&search.needs);
}

void tails_free(struct tails *tails)
{
    map_free(&tails->masks);
    map_free(&tails->doubted);
}
