#include "isa/x86_facts.h"

#include <string.h>

#include "isa/ir_facts.h"

bool facts_decode(const uint8_t *bytes, size_t size, struct facts *facts)
{
    if (ir_is_marked(bytes, size))
        return ir_facts_decode(bytes, size, facts);
    struct x86_instruction instruction;
    if (!ZYAN_SUCCESS(x86_decode(bytes, size, &instruction)))
        return false;
    terms_begin(facts, x86_flow(&instruction));
    facts->opcode = x86_opcode(&instruction);
    facts->length = instruction.decoded.length;
    facts->is_repeated = x86_activity(&instruction).kind == X86_REPEATED;
    x86_add_accesses(&instruction, facts);
    struct work work = x86_work(&instruction);
    terms_add_work(facts, &work);
    return true;
}

bool facts_is_upper_bound(const struct facts *facts)
{
    const char *name = facts_opcode_name(facts->opcode);
    return strncmp(name, "tdp", 3) == 0 || strncmp(name, "tileload", 8) == 0 ||
           strcmp(name, "tilestored") == 0;
}
