/* The body that counts and writes records. A block does both at its end, so that the counters and
 * the stream agree wherever the program dies. */
#include "ir/abi.h"
#include "ir/pass/body.h"
#include "ir/pass/emit.h"

static bool is_short(const struct word *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!is_one_word(&words[i].quantity))
            return false;
    return count <= SONDE_IR_SHORT_RECORD_WORDS;
}

static void emit_record(struct body *body, const struct piece *piece)
{
    struct pass *pass = body->pass;
    const struct ir_unit_block *block = block_of(body->survey, piece);
    const struct word *words =
        piece->word_count ? &body->survey->words.items[piece->first_word] : NULL;
    LLVMValueRef tag =
        number(pass, SONDE_IR_TAG(block_number(body->survey, piece), block->counter));
    if (is_short(words, piece->word_count)) {
        char name[] = "sonde_ir_record0";
        name[sizeof name - 2] += piece->word_count;
        LLVMValueRef arguments[2 + SONDE_IR_SHORT_RECORD_WORDS] = {pass->unit, tag};
        for (uint32_t i = 0; i < piece->word_count; i++)
            arguments[2 + i] = emit_quantity(body, &words[i].quantity);
        emit_runtime_call(pass, name, pass->nothing, arguments, 2 + piece->word_count);
        return;
    }
    LLVMValueRef record = emit_reserve(pass);
    for (uint32_t i = 0; i < piece->word_count; i++)
        emit_into_record(body, record, &words[i]);
    emit_runtime_call(
        pass, "sonde_ir_finish", pass->nothing,
        VALUES(pass->unit, tag, record, number(pass, SONDE_IR_RECORD_BYTES(block->word_count))));
}

static void trace_piece(struct body *body, const struct piece *piece)
{
    struct pass *pass = body->pass;
    LLVMValueRef last = in_body(body, piece->last);
    LLVMPositionBuilderBefore(pass->builder,
                              piece->ends_after_last ? LLVMGetNextInstruction(last) : last);
    if (pass->polls)
        emit_runtime_call(pass, "sonde_ir_poll", pass->nothing, NULL, 0);
    for (uint32_t i = 0; i < piece->amount_count; i++) {
        const struct amount *amount = &body->survey->amounts.items[piece->first_amount + i];
        emit_counting(body, amount->counter, emit_quantity(body, &amount->quantity));
    }
    emit_record(body, piece);
}

void instrument_tracing(struct body *body)
{
    struct pass *pass = body->pass;
    const struct survey *survey = body->survey;
    bool is_copy = body->values;
    ARRAY(const struct piece *) loops = {0};
    position_at_start(pass, LLVMGetEntryBasicBlock(body->function));
    body->counters = emit_counters(pass);
    body->frame = emit_word(pass, emit_intrinsic(pass, "llvm.frameaddress", pass->pointer,
                                                 VALUES(LLVMConstNull(pass->i32))));
    ARRAY_EACH (piece, &survey->pieces) {
        if (is_copy && is_strided_loop(survey, piece))
            APPEND(&loops, piece);
        else if (!never_runs(piece))
            trace_piece(body, piece);
    }
    emit_probes(body);
    ARRAY_EACH (loop, &loops)
        emit_strided_loop(body, *loop);
    ARRAY_EACH (notice, &survey->notices)
        emit_notice(body, notice);
    /* A copy is entered only when all is ready. */
    if (is_copy && !LLVMGetFirstUse(body->counters))
        LLVMInstructionEraseFromParent(body->counters);
    array_free(&loops);
}
