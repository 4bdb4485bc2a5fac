#include "isa/ir_facts.h"

#include <stdio.h>

#include "isa/ir_effect.h"

static void add_accesses(const struct ir_effect *effect, struct facts *facts)
{
    bool loads = effect->plan.load_address != IR_NO_OPERAND;
    if (loads)
        terms_add_load(facts, &effect->access);
    if (effect->plan.store_address != IR_NO_OPERAND)
        terms_add_store(facts, &effect->access);
    if (effect->plan.access == IR_ACCESS_RANGE)
        terms_add_routine(facts, loads, effect->access.bytes);
}

bool ir_facts_decode(const uint8_t *bytes, size_t size, struct facts *facts)
{
    struct ir_instruction instruction;
    size_t length = ir_decode(bytes, size, &instruction);
    if (!length || length > UINT32_MAX)
        return false;
    struct ir_effect effect = ir_effect(&instruction);
    terms_begin(facts, ir_flow(&instruction));
    facts->opcode = FACTS_FIRST_IR_OPCODE + instruction.opcode;
    facts->length = length;
    facts->is_unknown = effect.is_unknown;
    if (effect.plan.access != IR_ACCESS_NONE)
        add_accesses(&effect, facts);
    terms_add_work(facts, &effect.work);
    return true;
}

size_t ir_facts_disassemble(const uint8_t *bytes, size_t size, char text[FACTS_TEXT_SIZE])
{
    _Static_assert((int)IR_TEXT_SIZE <= (int)FACTS_TEXT_SIZE, "the text fits");
    struct ir_instruction instruction;
    size_t length = ir_decode(bytes, size, &instruction);
    if (length)
        ir_format(&instruction, text);
    else
        snprintf(text, FACTS_TEXT_SIZE, "(bad)");
    return length;
}

static struct feeds feeds_of(const struct ir_instruction *instruction)
{
    struct feeds feeds = {.opcode = FACTS_FIRST_IR_OPCODE + instruction->opcode};
    for (uint32_t i = 0; i < instruction->operand_count && i < FACTS_MAX_PRODUCERS; i++) {
        uint8_t source = instruction->operands[i].source;
        if (source < IR_OPCODE_COUNT)
            feeds.producers[feeds.producer_count++] = FACTS_FIRST_IR_OPCODE + source;
    }
    return feeds;
}

size_t ir_facts_feeds(const uint8_t *bytes, size_t size, struct feeds *feeds, size_t capacity)
{
    struct ir_instruction instruction;
    size_t count = 0, length;
    while (count < capacity && (length = ir_decode(bytes, size, &instruction))) {
        feeds[count++] = feeds_of(&instruction);
        bytes += length;
        size -= length;
    }
    return count;
}
