/* The body that counts and writes records. A block does both at its end, so that the counters and
 * the stream agree wherever the program dies. */
#include "ir/pass/body.h"
#include "ir/pass/emit.h"
#include "ir/pass/helpers.h"

static bool is_short(const struct word *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!is_one_word(&words[i].quantity))
            return false;
    return count <= SHORT_RECORD_WORDS;
}

static void emit_record(struct body *body, const struct piece *piece)
{
    struct pass *pass = body->pass;
    const struct ir_unit_block *block = block_of(body->survey, piece);
    const struct word *words =
        piece->word_count ? &body->survey->words.items[piece->first_word] : NULL;
    LLVMValueRef tag = number(pass, block_tag(block_number(body->survey, piece), block->counter));
    if (is_short(words, piece->word_count)) {
        LLVMValueRef arguments[SHORT_RECORD_WORDS + 1] = {tag};
        for (uint32_t i = 0; i < piece->word_count; i++)
            arguments[i + 1] = emit_quantity(body, &words[i].quantity);
        emit_call(pass, helper_short_record(pass, piece->word_count), arguments,
                  piece->word_count + 1);
        return;
    }
    LLVMValueRef record = emit_call(pass, helper_reserve(pass), NULL, 0);
    for (uint32_t i = 0; i < piece->word_count; i++)
        emit_into_record(body, record, &words[i]);
    emit_call(pass, helper_finish(pass),
              VALUES(tag, record, number(pass, record_size(block->word_count))));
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
    body->counters = emit_call(pass, helper_counters(pass), NULL, 0);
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
