/* The body that only counts, and the counters of edges, which both bodies have. */
#include "ir/abi.h"
#include "ir/pass/body.h"
#include "ir/pass/copy.h"
#include "ir/pass/emit.h"
#include "ir/pass/helpers.h"
#include "ir/pass/selection.h"
#include "ir/pass/signals.h"

static void emit_x86_addition(struct pass *pass, LLVMValueRef counter, LLVMValueRef amount)
{
    static const char text[] = "addq $1, ($0)", operands[] = "r,er,~{flags}";
    LLVMTypeRef type =
        LLVMFunctionType(pass->nothing, (LLVMTypeRef[]){pass->pointer, pass->i64}, 2, false);
    LLVMValueRef assembly = LLVMGetInlineAsm(type, text, strlen(text), operands, strlen(operands),
                                             true, false, LLVMInlineAsmDialectATT, false);
    LLVMBuildCall2(pass->builder, type, assembly, VALUES(counter, amount), "");
}

/* A signal must not come between the load and the store, if its handler may add to the same
 * counter. x86-64 does both in one instruction, which optimised code uses anyway. */
static void emit_add_to(struct body *body, LLVMValueRef counter, LLVMValueRef amount)
{
    struct pass *pass = body->pass;
    if (pass->is_x86 && has_attribute(body->function, LLVMAttributeFunctionIndex, "optnone")) {
        emit_x86_addition(pass, counter, amount);
        return;
    }
    if (!pass->is_x86 && map_get(&pass->run_by_handlers, body->survey->function)) {
        LLVMSetVolatile(LLVMBuildAtomicRMW(pass->builder, LLVMAtomicRMWBinOpAdd, counter, amount,
                                           LLVMAtomicOrderingMonotonic, true),
                        true);
        return;
    }
    LLVMValueRef old = emit_load(pass, pass->i64, counter, 0);
    emit_store(pass, LLVMBuildAdd(pass->builder, old, amount, ""), counter, 0);
}

void emit_counting(struct body *body, uint32_t counter, LLVMValueRef amount)
{
    emit_add_to(body, emit_offset(body->pass, body->counters, counter * sizeof(uint64_t)), amount);
}

bool never_runs(const struct piece *piece)
{
    return LLVMIsAUnreachableInst(piece->first);
}

/* The counter of each source block that has a probe at this target, plus 1. */
typedef struct map source_counters;

/* Each edge gives the phi its counter's offset. The uses of a block are its edges. */
static void emit_choice(struct body *body, LLVMBasicBlockRef surveyed,
                        const source_counters *counters)
{
    struct pass *pass = body->pass;
    LLVMBasicBlockRef target = block_in_body(body, surveyed);
    position_for_phi(pass->builder, target);
    LLVMValueRef offset = LLVMBuildPhi(pass->builder, pass->i64, "");
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(target)); use;
         use = LLVMGetNextUse(use)) {
        if (!LLVMIsAInstruction(LLVMGetUser(use)))
            continue;
        LLVMBasicBlockRef source = LLVMGetInstructionParent(LLVMGetUser(use));
        uint64_t own = map_get(counters, source);
        uint64_t counter = own ? own - 1 : entrance_of(body->survey, surveyed)->spare_counter;
        LLVMValueRef value = number(pass, counter * sizeof(uint64_t));
        LLVMAddIncoming(offset, &value, &source, 1);
    }
    position_at_start(pass, target);
    emit_add_to(body, LLVMBuildGEP2(pass->builder, pass->i8, body->counters, VALUES(offset), ""),
                number(pass, 1));
}

static void emit_choices(struct body *body)
{
    const struct survey *survey = body->survey;
    source_counters *by_target = need_memory(calloc(survey->entrances.count, sizeof *by_target));
    ARRAY_EACH (probe, &survey->probes)
        if (probe->kind == PROBE_AT_TARGET)
            map_set(&by_target[entrance_of(survey, probe->target) - survey->entrances.items],
                    block_in_body(body, probe->source), probe->counter + 1);
    ARRAY_EACH (probe, &survey->probes) {
        source_counters *counters =
            &by_target[entrance_of(survey, probe->target) - survey->entrances.items];
        if (counters->values.count)
            emit_choice(body, probe->target, counters);
        map_free(counters);
    }
    free(by_target);
}

void emit_probes(struct body *body)
{
    struct pass *pass = body->pass;
    emit_choices(body);
    ARRAY_EACH (probe, &body->survey->probes) {
        LLVMBasicBlockRef source = block_in_body(body, probe->source);
        if (probe->kind == PROBE_ON_EDGE) {
            split_edge(pass->builder, source, probe->successor);
            emit_counting(body, probe->counter, number(pass, 1));
        } else if (probe->kind == PROBE_AT_SOURCE) {
            LLVMValueRef branch = LLVMGetBasicBlockTerminator(source);
            LLVMPositionBuilderBefore(pass->builder, branch);
            emit_counting(body, probe->counter, emit_word(pass, LLVMGetCondition(branch)));
        }
    }
}

static void count_piece(struct body *body, const struct piece *piece)
{
    struct pass *pass = body->pass;
    const struct ir_unit_block *block = block_of(body->survey, piece);
    if (block->flags & IR_BLOCK_CONTINUES)
        LLVMPositionBuilderBefore(pass->builder, piece->first);
    else
        position_at_start(pass, piece->basic_block);
    emit_counting(body, block->counter, number(pass, 1));
    for (uint32_t i = 0; i < piece->amount_count; i++) {
        const struct amount *amount = &body->survey->amounts.items[piece->first_amount + i];
        if (!LLVMIsAPHINode(amount->instruction)) /* these come first, and need only vscale */
            LLVMPositionBuilderBefore(pass->builder, amount->instruction);
        emit_counting(body, amount->counter, emit_quantity(body, &amount->quantity));
    }
}

static void emit_handing_over(struct body *body, LLVMValueRef traced)
{
    struct pass *pass = body->pass;
    unsigned count = LLVMCountParams(body->function);
    LLVMValueRef arguments[count + 1];
    LLVMGetParams(body->function, arguments);
    LLVMValueRef call = emit_call(pass, traced, arguments, count);
    copy_attributes_to_call(body->function, call);
    /* LLVM's tail calls can overwrite a structure on the stack while they copy it. */
    if (!takes_copies(body->function))
        LLVMSetTailCallKind(call, pass->is_x86 || pass->is_aarch64 ? LLVMTailCallKindMustTail
                                                                   : LLVMTailCallKindTail);
    if (LLVMTypeOf(call) == pass->nothing)
        LLVMBuildRetVoid(pass->builder);
    else
        LLVMBuildRet(pass->builder, call);
}

static LLVMValueRef emit_counting_address(struct pass *pass)
{
    LLVMValueRef of_thread =
        emit_load(pass, pass->i64, emit_thread(pass), offsetof(struct sonde_ir_thread, counting));
    LLVMValueRef of_unit =
        emit_load(pass, pass->i64, pass->unit, offsetof(struct sonde_ir_unit, counters));
    return LLVMBuildAdd(pass->builder, of_thread, of_unit, "");
}

/* The start that ir/abi.h shows, in new blocks before the old entry. */
static void emit_entry(struct body *body, LLVMBasicBlockRef old_entry, LLVMValueRef traced)
{
    struct pass *pass = body->pass;
    LLVMBuilderRef builder = pass->builder;
    LLVMBasicBlockRef sources[] = {
        LLVMInsertBasicBlockInContext(pass->context, old_entry, ""),
        LLVMAppendBasicBlockInContext(pass->context, body->function, "")};
    LLVMBasicBlockRef ready = LLVMInsertBasicBlockInContext(pass->context, old_entry, "");
    LLVMBasicBlockRef away = LLVMAppendBasicBlockInContext(pass->context, body->function, "");
    LLVMValueRef addresses[2];
    LLVMPositionBuilderAtEnd(builder, sources[0]);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    addresses[0] = emit_counting_address(pass);
    LLVMValueRef is_ready = LLVMBuildICmp(builder, LLVMIntSGT, addresses[0], number(pass, 0), "");
    expect_true(LLVMBuildCondBr(builder, is_ready, ready, sources[1]));
    LLVMPositionBuilderAtEnd(builder, sources[1]);
    addresses[1] = emit_call(pass, helper_prepare(pass), NULL, 0);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, addresses[1], ""), away, ready);
    LLVMPositionBuilderAtEnd(builder, away);
    emit_diversion(pass, body->function, traced);
    emit_handing_over(body, traced);
    LLVMPositionBuilderAtEnd(builder, ready);
    LLVMValueRef address = LLVMBuildPhi(builder, pass->i64, "");
    LLVMAddIncoming(address, addresses, sources, 2);
    body->counters = LLVMBuildIntToPtr(builder, address, pass->pointer, "");
    LLVMBuildBr(builder, old_entry);
}

/* Only in the entry block are they part of the frame. */
static void move_allocas(struct body *body, LLVMBasicBlockRef old_entry)
{
    LLVMBuilderRef builder = body->pass->builder;
    LLVMPositionBuilderBefore(builder,
                              LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(body->function)));
    for (LLVMValueRef each = LLVMGetFirstInstruction(old_entry), next; each; each = next) {
        next = LLVMGetNextInstruction(each);
        if (LLVMIsAAllocaInst(each) && LLVMIsAConstantInt(LLVMGetOperand(each, 0))) {
            LLVMInstructionRemoveFromParent(each);
            LLVMInsertIntoBuilder(builder, each);
        }
    }
}

void instrument_counting(struct body *body, LLVMValueRef traced)
{
    LLVMBasicBlockRef old_entry = LLVMGetEntryBasicBlock(body->function);
    emit_entry(body, old_entry, traced);
    ARRAY_EACH (piece, &body->survey->pieces)
        if (!never_runs(piece))
            count_piece(body, piece);
    emit_probes(body);
    move_allocas(body, old_entry);
}
