/* The parts that facts.h is made of for x86-64. */
#pragma once

#include "isa/terms.h"
#include "isa/x86_sites.h"

void x86_add_accesses(const struct x86_instruction *instruction, struct facts *facts);
struct work x86_work(const struct x86_instruction *instruction);
uint16_t x86_opcode(const struct x86_instruction *instruction);
/* An xor of a register with itself, which is how compilers write a move of zero. */
bool x86_is_zeroing(const struct x86_instruction *instruction);

static inline ZydisRegisterClass x86_register_class(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? ZydisRegisterGetClass(operand->reg.value)
                                                        : ZYDIS_REGCLASS_INVALID;
}

static inline bool x86_has_register(const struct x86_instruction *instruction,
                                    ZydisRegisterClass class)
{
    for (int i = 0; i < instruction->decoded.operand_count; i++)
        if (x86_register_class(&instruction->operands[i]) == class)
            return true;
    return false;
}
