/* A lane mask says which lanes' iterations exist. It has one of three forms: the result of
 * llvm.get.active.lane.mask; a comparison of the lanes' iteration numbers with a bound; or, once a
 * short loop has been unrolled, a constant. */
#include "ir/pass/lane_masks.h"

enum { MOST_STEPS = 256, MOST_NESTED_CONDITIONS = 12 };

bool is_mask(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return is_vector(type) &&
           LLVMGetElementType(type) == LLVMInt1TypeInContext(LLVMGetTypeContext(type));
}

static bool calls(LLVMValueRef value, const char *prefix)
{
    return LLVMIsACallInst(value) && has_prefix(callee_symbol(value), prefix);
}

bool is_permutation(LLVMValueRef value)
{
    return LLVMIsAShuffleVectorInst(value) || calls(value, "llvm.vector.reverse") ||
           calls(value, "llvm.vector.splice") || calls(value, "llvm.vector.interleave");
}

static bool has_opcode(LLVMValueRef value, LLVMOpcode opcode)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode;
}

static bool has_fixed_length(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static bool is_uniform(LLVMValueRef vector)
{
    unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(vector));
    bool is_shuffle = LLVMIsAShuffleVectorInst(vector);
    if (!is_shuffle && !LLVMIsAConstant(vector))
        return false;
    for (unsigned i = 1; has_fixed_length(vector) && i < lanes; i++)
        if (is_shuffle ? LLVMGetMaskValue(vector, i) != LLVMGetMaskValue(vector, 0)
                       : LLVMGetAggregateElement(vector, i) != LLVMGetAggregateElement(vector, 0))
            return false;
    return true;
}

/* What is left when the steps that all lanes take alike are taken away. */
static LLVMValueRef without_steps(LLVMValueRef vector)
{
    for (int i = 0; i < MOST_STEPS; i++) {
        if (!has_opcode(vector, LLVMAdd) && !has_opcode(vector, LLVMOr))
            break;
        LLVMValueRef left = LLVMGetOperand(vector, 0), right = LLVMGetOperand(vector, 1);
        if (!is_uniform(left) && !is_uniform(right))
            break;
        vector = is_uniform(right) ? left : right;
    }
    return vector;
}

static bool rises_by_one(LLVMValueRef vector)
{
    if (!LLVMIsAConstant(vector) || !has_fixed_length(vector))
        return calls(vector, "llvm.experimental.stepvector") || calls(vector, "llvm.stepvector");
    uint64_t first = 0;
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef lane = LLVMGetAggregateElement(vector, i);
        if (!LLVMIsAConstantInt(lane) || LLVMGetIntTypeWidth(LLVMTypeOf(lane)) > 64)
            return false;
        first = i ? first : LLVMConstIntGetZExtValue(lane);
        if (LLVMConstIntGetZExtValue(lane) != first + i)
            return false;
    }
    return true;
}

static bool numbers_iterations(LLVMValueRef vector)
{
    vector = without_steps(vector);
    if (!LLVMIsAPHINode(vector))
        return rises_by_one(vector);
    for (unsigned i = 0; i < LLVMCountIncoming(vector); i++) {
        LLVMValueRef source = without_steps(LLVMGetIncomingValue(vector, i));
        if (source != vector && !rises_by_one(source))
            return false;
    }
    return true;
}

static bool is_bound_check(LLVMValueRef compare)
{
    LLVMIntPredicate test = LLVMGetICmpPredicate(compare);
    bool is_swapped = test == LLVMIntUGT || test == LLVMIntUGE;
    return (is_swapped || test == LLVMIntULT || test == LLVMIntULE) &&
           is_uniform(LLVMGetOperand(compare, !is_swapped)) &&
           numbers_iterations(LLVMGetOperand(compare, is_swapped));
}

static bool is_lane_mask(LLVMValueRef mask)
{
    static const char maker[] = "llvm.get.active.lane.mask";
    for (unsigned i = 0; LLVMIsAPHINode(mask) && i < LLVMCountIncoming(mask); i++)
        if (calls(LLVMGetIncomingValue(mask, i), maker))
            return true;
    return LLVMIsAICmpInst(mask) ? is_bound_check(mask) : calls(mask, maker);
}

/* A select with a constant is LLVM's "and" or "or" that stops poison. */
static LLVMValueRef behind(LLVMValueRef mask, int depth)
{
    if (!LLVMIsAInstruction(mask) || !is_mask(mask) || depth > MOST_NESTED_CONDITIONS)
        return NULL;
    if (is_lane_mask(mask))
        return mask;
    if (is_permutation(mask))
        return behind(LLVMGetOperand(mask, 0), depth + 1);
    bool is_select = LLVMIsASelectInst(mask);
    if (!is_select && !has_opcode(mask, LLVMAnd) && !has_opcode(mask, LLVMOr))
        return NULL;
    bool narrows = is_select ? LLVMIsNull(LLVMGetOperand(mask, 2)) : has_opcode(mask, LLVMAnd);
    if (is_select && !narrows && LLVMGetOperand(mask, 1) != LLVMConstAllOnes(LLVMTypeOf(mask)))
        return NULL;
    LLVMValueRef first = behind(LLVMGetOperand(mask, 0), depth + 1);
    if (narrows)
        return first ? first : behind(LLVMGetOperand(mask, 1), depth + 1);
    return first && first == behind(LLVMGetOperand(mask, 1 + is_select), depth + 1) ? first : NULL;
}

LLVMValueRef lane_mask_behind(LLVMValueRef mask)
{
    return behind(mask, 0);
}

static bool is_true(LLVMValueRef mask, unsigned lane)
{
    LLVMValueRef element = LLVMGetAggregateElement(mask, lane);
    return LLVMIsAConstantInt(element) && !LLVMIsNull(element);
}

unsigned true_lanes(LLVMValueRef mask)
{
    unsigned count = 0;
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(mask)); i++)
        count += is_true(mask, i);
    return count;
}

/* Its true lanes are all at one end. */
static bool is_constant_tail(LLVMValueRef mask)
{
    if (!LLVMIsAConstant(mask) || !has_fixed_length(mask))
        return false;
    unsigned changes = 0;
    for (unsigned i = 1; i < LLVMGetVectorSize(LLVMTypeOf(mask)); i++)
        changes += is_true(mask, i) != is_true(mask, i - 1);
    return changes == 1;
}

/* A compiler's own accesses keep the type and alignment of the source's. Those from x86's
 * intrinsics have no type, and are aligned to a byte or to the whole vector. */
static bool is_from_vectoriser(LLVMValueRef call)
{
    unsigned types = LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(call)), "tbaa", 4);
    for (unsigned i = 0; LLVMGetDebugLocLine(call) && i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef alignment = LLVMIsAConstantInt(LLVMGetOperand(call, i));
        uint64_t bytes = alignment ? LLVMConstIntGetZExtValue(alignment) : 0;
        if (bytes > 1 && bytes <= sizeof(double))
            return true;
    }
    return LLVMGetMetadata(call, types);
}

LLVMValueRef lane_mask_of_access(LLVMValueRef call, LLVMValueRef mask)
{
    bool is_narrowed = LLVMIsASelectInst(mask) && LLVMIsNull(LLVMGetOperand(mask, 2));
    LLVMValueRef outer = is_narrowed ? LLVMGetOperand(mask, 0) : mask;
    return is_constant_tail(outer) && is_from_vectoriser(call) ? outer : lane_mask_behind(mask);
}
