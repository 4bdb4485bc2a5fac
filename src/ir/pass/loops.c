/* One record for all iterations of a loop of one block, if its addresses move by constant steps.
 *
 * A phi is an induction if each iteration adds something invariant to it. Sums of inductions, and
 * their products with invariants, then move by constant steps too, modulo 2^64. A narrower value
 * does so after its extension only if it cannot wrap, which its operations' flags promise. No step
 * is worked out here: before the loop we compute each address as it will be in the first and in the
 * second iteration, from copies of its own instructions, and subtract. */
#include "ir/abi.h"
#include "ir/pass/body.h"
#include "ir/pass/emit.h"

enum motion { INVARIANT, STRIDED, IRREGULAR };
enum promise { MAY_WRAP, NO_SIGNED_WRAP, NO_UNSIGNED_WRAP };
enum { MAX_NODES = 200, MAX_SITES = 64 };

struct search {
    LLVMBasicBlockRef loop;
    int nodes_left; /* for one address: shared operands are visited, and later copied, again */
};

static bool is_inside(LLVMBasicBlockRef loop, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == loop;
}

/* A phi of the loop has two values: that from before the loop, and that for the next iteration. */
static LLVMValueRef incoming(LLVMValueRef phi, bool is_next)
{
    bool first_is_next = LLVMGetIncomingBlock(phi, 0) == LLVMGetInstructionParent(phi);
    return LLVMGetIncomingValue(phi, first_is_next != is_next);
}

static bool keeps(LLVMValueRef operation, enum promise promise)
{
    if (LLVMGetInstructionOpcode(operation) == LLVMOr)
        return LLVMGetIsDisjoint(operation);
    return promise == MAY_WRAP ||
           (promise == NO_SIGNED_WRAP ? LLVMGetNSW(operation) : LLVMGetNUW(operation));
}

static bool is_narrow(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMGetPointerAddressSpace(type) != 0;
    return LLVMGetTypeKind(type) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) != 64;
}

static enum motion motion_of(struct search *search, LLVMValueRef value, enum promise promise);

static enum motion worse(enum motion a, enum motion b)
{
    return a > b ? a : b;
}

/* Indices are sign-extended. */
static enum motion motion_of_indices(struct search *search, LLVMValueRef pointer)
{
    enum motion motion = INVARIANT;
    for (int i = 1; i < LLVMGetNumOperands(pointer); i++) {
        LLVMValueRef index = LLVMGetOperand(pointer, i);
        motion =
            worse(motion, motion_of(search, index, is_narrow(index) ? NO_SIGNED_WRAP : MAY_WRAP));
    }
    return motion;
}

static bool is_phi_plus_invariant(struct search *search, LLVMValueRef value, LLVMValueRef phi,
                                  enum promise promise)
{
    if (value == phi || !is_inside(search->loop, value) || --search->nodes_left < 0)
        return value == phi;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMGetElementPtr)
        return motion_of_indices(search, value) == INVARIANT &&
               is_phi_plus_invariant(search, LLVMGetOperand(value, 0), phi, promise);
    if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMOr) || !keeps(value, promise))
        return false;
    unsigned moving = opcode != LLVMSub && !is_inside(search->loop, LLVMGetOperand(value, 0));
    return !is_inside(search->loop, LLVMGetOperand(value, !moving)) &&
           is_phi_plus_invariant(search, LLVMGetOperand(value, moving), phi, promise);
}

static enum motion motion_of_arithmetic(struct search *search, LLVMValueRef value,
                                        enum promise promise)
{
    if (!keeps(value, promise))
        return IRREGULAR;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    enum motion left = motion_of(search, LLVMGetOperand(value, 0), promise);
    enum motion right = motion_of(search, LLVMGetOperand(value, 1), promise);
    bool is_curved =
        right != INVARIANT && (opcode == LLVMShl || (opcode == LLVMMul && left != INVARIANT));
    return is_curved ? IRREGULAR : worse(left, right);
}

static enum motion motion_of(struct search *search, LLVMValueRef value, enum promise promise)
{
    if (!is_inside(search->loop, value))
        return INVARIANT;
    if (--search->nodes_left < 0 || (promise == MAY_WRAP && is_narrow(value)))
        return IRREGULAR;
    LLVMValueRef first = LLVMGetNumOperands(value) ? LLVMGetOperand(value, 0) : NULL;
    switch (LLVMGetInstructionOpcode(value)) {
    case LLVMPHI:
        return is_phi_plus_invariant(search, incoming(value, true), value, promise) ? STRIDED
                                                                                    : IRREGULAR;
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMMul:
    case LLVMShl:
        return motion_of_arithmetic(search, value, promise);
    case LLVMGetElementPtr:
        return worse(motion_of(search, first, MAY_WRAP), motion_of_indices(search, value));
    case LLVMSExt:
        return promise == NO_UNSIGNED_WRAP ? IRREGULAR : motion_of(search, first, NO_SIGNED_WRAP);
    case LLVMZExt:
        return motion_of(search, first, NO_UNSIGNED_WRAP);
    default:
        return IRREGULAR;
    }
}

/* The record is open while the loop runs, so nothing in it may become a call of instrumented code,
 * as llvm.sin would if the program has a `sin` of its own. */
static bool stays_inline(LLVMValueRef instruction)
{
    static const char *const intrinsics[] = {"abs.",
                                             "assume",
                                             "bswap.",
                                             "copysign.",
                                             "ct",
                                             "dbg.",
                                             "experimental.noalias.",
                                             "fabs.",
                                             "fmuladd.",
                                             "fsh",
                                             "lifetime.",
                                             "prefetch",
                                             "smax.",
                                             "smin.",
                                             "sqrt.",
                                             "umax.",
                                             "umin.",
                                             "vector.reduce.",
                                             "x86.",
                                             "aarch64."};
    const char *callee = callee_symbol(instruction);
    if (!has_prefix(callee, "llvm."))
        return LLVMGetInstructionOpcode(instruction) != LLVMFRem;
    for (size_t i = 0; i < LENGTH_OF(intrinsics); i++)
        if (has_prefix(callee + 5, intrinsics[i]))
            return true;
    /* Only where the machine has the instruction does the vectoriser make this one wide. */
    return has_prefix(callee, "llvm.fma.v");
}

/* The other of the two blocks that lead to the loop. The uses of a block are its edges. */
static LLVMValueRef entering_branch(LLVMBasicBlockRef loop)
{
    LLVMValueRef found = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(loop)); use;
         use = LLVMGetNextUse(use)) {
        if (!LLVMIsABranchInst(LLVMGetUser(use)))
            return NULL;
        if (LLVMGetInstructionParent(LLVMGetUser(use)) != loop)
            found = LLVMGetUser(use);
    }
    return found;
}

static bool is_simple_loop(const struct survey *survey, const struct piece *piece)
{
    const struct ir_unit_block *block = block_of(survey, piece);
    LLVMBasicBlockRef loop = piece->basic_block;
    if (block->end != IR_END_BRANCH || block->flags || block->site_count > MAX_SITES ||
        piece->amount_count || entrance_of(survey, loop)->edges != 2 ||
        (LLVMGetSuccessor(piece->last, 0) == loop) == (LLVMGetSuccessor(piece->last, 1) == loop))
        return false;
    for (uint32_t i = 0; i < block->site_count; i++)
        if (survey->pass->tables.sites.items[block->first_site + i].form != IR_SITE_PLAIN)
            return false;
    EACH_INSTRUCTION (instruction, loop)
        if (!stays_inline(instruction))
            return false;
    return entering_branch(loop);
}

bool is_strided_loop(const struct survey *survey, const struct piece *piece)
{
    if (!is_simple_loop(survey, piece))
        return false;
    for (uint32_t i = 0; i < piece->word_count; i++) {
        struct search search = {piece->basic_block, MAX_NODES};
        LLVMValueRef address = survey->words.items[piece->first_word + i].quantity.value;
        if (motion_of(&search, address, MAY_WRAP) == IRREGULAR)
            return false;
    }
    return true;
}

static LLVMValueRef emit_ahead(struct pass *pass, LLVMBasicBlockRef loop, LLVMValueRef value,
                               bool is_second)
{
    if (!is_inside(loop, value))
        return value;
    if (LLVMIsAPHINode(value))
        return emit_ahead(pass, loop, incoming(value, is_second), false);
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, emit_ahead(pass, loop, LLVMGetOperand(value, i), is_second));
    LLVMInsertIntoBuilder(pass->builder, copy);
    return copy;
}

enum { ITERATIONS_WORD = 1 };

static LLVMValueRef emit_opening(struct body *body, const struct piece *piece)
{
    struct pass *pass = body->pass;
    LLVMBasicBlockRef loop = block_in_body(body, piece->basic_block);
    LLVMValueRef record = emit_reserve(pass);
    LLVMValueRef origin =
        emit_load(pass, pass->i32, pass->unit, offsetof(struct sonde_ir_unit, first_block));
    LLVMValueRef block =
        LLVMConstInt(pass->i32, block_number(body->survey, piece) | SONDE_IR_LOOP, false);
    emit_store(pass, LLVMBuildAdd(pass->builder, origin, block, ""), record, 0);
    emit_record_word(pass, record, ITERATIONS_WORD, number(pass, 0));
    for (uint32_t i = 0; i < piece->word_count; i++) {
        LLVMValueRef address =
            in_body(body, body->survey->words.items[piece->first_word + i].quantity.value);
        LLVMValueRef first = emit_word(pass, emit_ahead(pass, loop, address, false));
        LLVMValueRef second = emit_word(pass, emit_ahead(pass, loop, address, true));
        emit_record_word(pass, record, ITERATIONS_WORD + 1 + i, first);
        emit_record_word(pass, record, ITERATIONS_WORD + 1 + piece->word_count + i,
                         LLVMBuildSub(pass->builder, second, first, ""));
    }
    return record;
}

static void emit_iteration(struct body *body, const struct piece *piece, LLVMBasicBlockRef before,
                           LLVMValueRef record)
{
    struct pass *pass = body->pass;
    LLVMBasicBlockRef loop = block_in_body(body, piece->basic_block);
    position_for_phi(pass->builder, loop);
    LLVMValueRef done = LLVMBuildPhi(pass->builder, pass->i64, "");
    LLVMPositionBuilderBefore(pass->builder, LLVMGetBasicBlockTerminator(loop));
    LLVMValueRef values[] = {number(pass, 0),
                             LLVMBuildAdd(pass->builder, done, number(pass, 1), "")};
    LLVMAddIncoming(done, values, (LLVMBasicBlockRef[]){before, loop}, 2);
    emit_counting(body, block_of(body->survey, piece)->counter, number(pass, 1));
    emit_record_word(pass, record, ITERATIONS_WORD, values[1]);
}

static LLVMValueRef emit_ring(struct pass *pass)
{
    return emit_load(pass, pass->pointer, emit_thread(pass),
                     offsetof(struct sonde_ir_thread, ring));
}

/* The way round the loop is the edge that is left over, so it has not been split. */
void emit_strided_loop(struct body *body, const struct piece *piece)
{
    struct pass *pass = body->pass;
    LLVMBasicBlockRef loop = block_in_body(body, piece->basic_block);
    LLVMValueRef entering = entering_branch(loop), leaving = LLVMGetBasicBlockTerminator(loop);
    LLVMBasicBlockRef before = split_edge(pass->builder, LLVMGetInstructionParent(entering),
                                          LLVMGetSuccessor(entering, 0) != loop);
    LLVMValueRef record = emit_opening(body, piece);
    uint64_t bytes = SONDE_IR_RECORD_BYTES(ITERATIONS_WORD + 2 * piece->word_count);
    uint64_t loop_end = offsetof(struct sonde_ir_ring, loop_end);
    emit_store(pass, emit_offset(pass, record, bytes), emit_ring(pass), loop_end);
    emit_iteration(body, piece, before, record);
    split_edge(pass->builder, loop, LLVMGetSuccessor(leaving, 0) == loop);
    LLVMValueRef ring = emit_ring(pass);
    LLVMValueRef commit = emit_store(pass, emit_offset(pass, record, bytes), ring,
                                     offsetof(struct sonde_ir_ring, cursor));
    if (!pass->is_x86) /* where stores are seen in order anyway */
        LLVMSetOrdering(commit, LLVMAtomicOrderingRelease);
    emit_store(pass, LLVMConstNull(pass->pointer), ring, loop_end);
}
