/* Cuts a function into blocks, and describes their instructions. */
#include "ir/abi.h"
#include "ir/pass/encode.h"
#include "ir/pass/source.h"
#include "ir/pass/survey.h"
#include "ir/pass/unit.h"

/* A block is cut once it has half the words that it may, to leave room for any one instruction. */
enum { WORDS_TO_CUT = SONDE_IR_MAX_WORDS / 2, INSTRUCTIONS_TO_CUT = 1000, GOES_ON = -1 };

/* Whether something that is not a call may yet never come back, or come back twice. */
static bool may_leave(LLVMValueRef instruction)
{
    const char *callee = callee_symbol(instruction);
    return is_system_call(instruction) || has_prefix(callee, "llvm.eh.sjlj.") ||
           strcmp(callee, "llvm.trap") == 0 || strcmp(callee, "llvm.ubsantrap") == 0;
}

/* An enum ir_block_end, or GOES_ON. */
static int ending(LLVMValueRef instruction, const struct ir_instruction *code)
{
    switch (code->opcode) {
    case IR_CALL:
        if (is_must_tail(instruction))
            return IR_END_TAIL_CALL;
        if (ir_flow(code) != FLOW_NEXT)
            return IR_END_CALL;
        return may_leave(instruction) ? IR_END_CUT : GOES_ON;
    case IR_INVOKE:
        return IR_END_INVOKE;
    case IR_BR:
        return LLVMIsConditional(instruction) ? IR_END_BRANCH : IR_END_JUMP;
    case IR_SWITCH:
        return IR_END_SWITCH;
    case IR_INDIRECTBR:
    case IR_CALLBR:
        return IR_END_INDIRECT;
    case IR_RET:
        return IR_END_RETURN;
    case IR_CLEANUPPAD:
    case IR_CATCHPAD:
    case IR_CATCHSWITCH:
        fail("exceptions in the manner of Windows cannot be instrumented");
    default:
        return ir_is_terminator(code->opcode) ? IR_END_OTHER : GOES_ON;
    }
}

static void begin_piece(struct survey *survey, LLVMValueRef first, uint8_t flags)
{
    struct tables *tables = &survey->pass->tables;
    APPEND(&survey->pieces, (struct piece){.basic_block = LLVMGetInstructionParent(first),
                                           .first = first,
                                           .first_word = survey->words.count,
                                           .first_amount = survey->amounts.count});
    APPEND(&tables->blocks,
           (struct ir_unit_block){.function = tables->functions.count,
                                  .counter = unit_new_counter(survey->pass),
                                  .first_byte = tables->code.count,
                                  .first_instruction = tables->instruction_locations.count,
                                  .first_sum = tables->sums.count,
                                  .first_site = tables->sites.count,
                                  .flags = flags});
}

static void end_piece(struct survey *survey, LLVMValueRef last, enum ir_block_end end)
{
    struct piece *piece = open_piece(survey);
    struct ir_unit_block *block = block_of(survey, piece);
    piece->last = last;
    block->end = end;
    if (end == IR_END_CALL || end == IR_END_TAIL_CALL || end == IR_END_INVOKE) {
        block->callee = unit_text(survey->pass, callee_symbol(last));
        survey_allocator(survey, last);
    }
    if (piece == survey->pieces.items || block->flags & IR_BLOCK_AFTER_CALL)
        block->frame_word = survey_word(survey, (struct quantity){.kind = QUANTITY_FRAME});
}

static void put_code(struct survey *survey, LLVMValueRef instruction,
                     const struct ir_instruction *code)
{
    struct tables *tables = &survey->pass->tables;
    struct ir_unit_block *block = block_of(survey, open_piece(survey));
    size_t limit = ir_encoded_limit(code);
    size_t length = ir_encode(code, need_memory(array_extend(&tables->code, limit)));
    tables->code.count -= limit - length;
    block->code_bytes += length;
    block->instruction_count++;
    APPEND(&tables->instruction_locations, source_location(survey->pass, instruction));
}

/* Returns how it ends the block. */
static int take_instruction(struct survey *survey, LLVMValueRef instruction)
{
    const struct ir_unit_block *block = block_of(survey, open_piece(survey));
    struct ir_instruction code = translate_instruction(survey->pass, instruction);
    int end = ending(instruction, &code);
    if (block->instruction_count == 0 && !(block->flags & IR_BLOCK_CONTINUES))
        code.flags |= IR_STARTS_BLOCK;
    if (end == IR_END_JUMP && entrance_of(survey, LLVMGetSuccessor(instruction, 0))->jumps > 1)
        code.flags |= IR_MANDATORY;
    survey_sites(survey, instruction, &code);
    put_code(survey, instruction, &code);
    bool is_long =
        block->word_count >= WORDS_TO_CUT || block->instruction_count >= INSTRUCTIONS_TO_CUT;
    if (end != GOES_ON || !is_long || code.opcode == IR_PHI)
        return end;
    open_piece(survey)->ends_after_last = true;
    return IR_END_CUT;
}

static void take_basic_block(struct survey *survey, LLVMBasicBlockRef basic_block)
{
    struct entrance *entrance = entrance_of(survey, basic_block);
    uint8_t flags = entrance->follows_invoke ? IR_BLOCK_AFTER_CALL : 0;
    int end = IR_END_CUT;
    entrance->block = survey->pass->tables.blocks.count;
    EACH_INSTRUCTION (instruction, basic_block) {
        if (is_invisible(instruction) || end == IR_END_TAIL_CALL)
            continue;
        if (end != GOES_ON)
            begin_piece(survey, instruction, flags);
        if (LLVMIsALandingPadInst(instruction))
            block_of(survey, open_piece(survey))->flags |= IR_BLOCK_IS_LANDING;
        end = take_instruction(survey, instruction);
        if (end != GOES_ON)
            end_piece(survey, instruction, end);
        flags = IR_BLOCK_CONTINUES | (end == IR_END_CALL ? IR_BLOCK_AFTER_CALL : 0);
    }
}

static uint32_t function_flags(LLVMValueRef function)
{
    if (is_local_symbol(function))
        return IR_FUNCTION_IS_LOCAL;
    return LLVMGetLinkage(function) == LLVMExternalLinkage ? 0 : IR_FUNCTION_IS_MERGED;
}

void survey_function(struct survey *survey)
{
    struct pass *pass = survey->pass;
    survey->first_block = pass->tables.blocks.count;
    source_find_variables(survey->function, &survey->variables);
    tails_find(survey->function, &survey->tails);
    survey_entrances(survey);
    EACH_BASIC_BLOCK (basic_block, survey->function)
        take_basic_block(survey, basic_block);
    survey_edges(survey);
    struct ir_unit_function row = {.name = unit_text(pass, symbol_of(survey->function)),
                                   .flags = function_flags(survey->function),
                                   .first_block = survey->first_block,
                                   .block_count = survey->pieces.count};
    source_position(pass, survey->function, &row.file, &row.line);
    map_set(&pass->numbers, survey->function, APPEND(&pass->tables.functions, row) + 1);
}

void survey_free(struct survey *survey)
{
    array_free(&survey->pieces);
    array_free(&survey->words);
    array_free(&survey->amounts);
    array_free(&survey->probes);
    array_free(&survey->notices);
    array_free(&survey->entrances);
    map_free(&survey->entrance_numbers);
    map_free(&survey->variables);
    tails_free(&survey->tails);
}
