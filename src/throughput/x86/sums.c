/* The integer results of x86 instructions that are sums, through which addresses are followed. */
#include "throughput/x86/decoding.h"

static bool is_term(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE || is_whole_general(operand) ||
           (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size >= 32);
}

static unsigned place_of(const struct x86_decoding *x86, const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY
               ? KERNEL_MEMORY
               : x86_decoding_register(x86, operand->reg.value);
}

/* base + factor * operand */
static struct kernel_sum sum_of(const struct x86_decoding *x86, unsigned base, int64_t factor,
                                const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct kernel_sum){.base = base, .offset = factor * operand->imm.value.s};
    return (struct kernel_sum){base, place_of(x86, operand), factor, 0};
}

static bool binary_sum(const struct x86_decoding *x86, unsigned target, struct kernel_sum *sum)
{
    const ZydisDecodedOperand *source = &x86->operands[1], *third = &x86->operands[2];
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        *sum = sum_of(x86, KERNEL_NO_REGISTER, 1, source);
        return true;
    case ZYDIS_MNEMONIC_ADD:
        *sum = sum_of(x86, target, 1, source);
        return true;
    case ZYDIS_MNEMONIC_SUB:
        *sum = sum_of(x86, target, -1, source);
        return true;
    case ZYDIS_MNEMONIC_XOR:
        *sum = (struct kernel_sum){0};
        return source->type == ZYDIS_OPERAND_TYPE_REGISTER && place_of(x86, source) == target;
    case ZYDIS_MNEMONIC_SHL:
        *sum = (struct kernel_sum){.index = target, .scale = 1LL << (source->imm.value.u & 31)};
        return source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && source->imm.value.u < 32;
    case ZYDIS_MNEMONIC_IMUL:
        if (x86->decoded.operand_count_visible != 3)
            return false;
        *sum = sum_of(x86, KERNEL_NO_REGISTER, third->imm.value.s, source);
        return true;
    default:
        return false;
    }
}

static bool result_sum(const struct x86_decoding *x86, unsigned target, struct kernel_sum *sum)
{
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        *sum = x86_decoding_address(x86, &x86->operands[1]);
        return true;
    case ZYDIS_MNEMONIC_INC:
        *sum = (struct kernel_sum){.base = target, .offset = 1};
        return true;
    case ZYDIS_MNEMONIC_DEC:
        *sum = (struct kernel_sum){.base = target, .offset = -1};
        return true;
    case ZYDIS_MNEMONIC_NEG:
        *sum = (struct kernel_sum){.index = target, .scale = -1};
        return true;
    case ZYDIS_MNEMONIC_POP:
        *sum = (struct kernel_sum){.base = KERNEL_MEMORY};
        return true;
    default:
        return x86->decoded.operand_count > 1 && is_term(&x86->operands[1]) &&
               binary_sum(x86, target, sum);
    }
}

static void move_stack_pointer(struct x86_decoding *x86, unsigned from, int64_t bytes)
{
    kernel_add_assignment(x86->instruction, KERNEL_X86_RSP,
                          (struct kernel_sum){.base = from, .offset = bytes});
}

void x86_decoding_add_sums(struct x86_decoding *x86)
{
    const ZydisDecodedOperand *first = &x86->operands[0];
    int64_t width = x86->decoded.operand_width / 8;
    /* A call leaves the stack pointer alone: its callee, which is not in the kernel, returns. */
    if (x86->decoded.meta.category == ZYDIS_CATEGORY_PUSH)
        move_stack_pointer(x86, KERNEL_X86_RSP, -width);
    else if (x86->decoded.meta.category == ZYDIS_CATEGORY_POP)
        move_stack_pointer(x86, KERNEL_X86_RSP, width);
    else if (x86->decoded.meta.category == ZYDIS_CATEGORY_CALL)
        move_stack_pointer(x86, KERNEL_X86_RSP, 0);
    else if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE)
        move_stack_pointer(x86, KERNEL_X86_RBP, width);

    struct kernel_sum sum;
    if (!x86->decoded.operand_count || !is_term(first))
        return;
    if (x86->decoded.mnemonic == ZYDIS_MNEMONIC_PUSH)
        kernel_add_assignment(x86->instruction, KERNEL_MEMORY,
                              sum_of(x86, KERNEL_NO_REGISTER, 1, first));
    else if (first->type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
             result_sum(x86, place_of(x86, first), &sum))
        kernel_add_assignment(x86->instruction, place_of(x86, first), sum);
}
