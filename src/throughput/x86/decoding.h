/* What the steps share that turn one x86 instruction into a kernel's. */
#pragma once

#include "throughput/kernel.h"

#include <Zydis/Zydis.h>

/* Cores rename the carry flag apart from the other five, so that `inc` need not wait for it. */
enum x86_kernel_register {
    KERNEL_X86_GENERAL = 1,
    KERNEL_X86_RSP = KERNEL_STACK_POINTER,
    KERNEL_X86_RBP,
    KERNEL_X86_VECTOR = KERNEL_X86_GENERAL + 16,
    KERNEL_X86_MASK = KERNEL_X86_VECTOR + 32,
    KERNEL_X86_MMX = KERNEL_X86_MASK + 8,
    KERNEL_X86_X87 = KERNEL_X86_MMX + 8,
    KERNEL_X86_TILE = KERNEL_X86_X87 + 8,
    KERNEL_X86_CARRY = KERNEL_X86_TILE + 8,
    KERNEL_X86_FLAGS,
};

struct x86_decoding {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const struct uarch_parameters *core;
    struct kernel *kernel;
    struct kernel_instruction *instruction;
};

/* KERNEL_NO_REGISTER for one that carries no dependency. */
unsigned x86_decoding_register(const struct x86_decoding *x86, ZydisRegister name);
struct kernel_sum x86_decoding_address(const struct x86_decoding *x86,
                                       const ZydisDecodedOperand *operand);

/* The steps, in this order. */
void x86_decoding_add_operands(struct x86_decoding *x86);
void x86_decoding_add_sums(struct x86_decoding *x86);
void x86_decoding_add_traits(struct x86_decoding *x86);

static inline bool is_register_of(const ZydisDecodedOperand *operand, ZydisRegisterClass class)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           ZydisRegisterGetClass(operand->reg.value) == class;
}

/* Of 32 or 64 bits: writing it replaces the whole register. */
static inline bool is_whole_general(const ZydisDecodedOperand *operand)
{
    return is_register_of(operand, ZYDIS_REGCLASS_GPR64) ||
           is_register_of(operand, ZYDIS_REGCLASS_GPR32);
}

static inline bool is_high_byte(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}
