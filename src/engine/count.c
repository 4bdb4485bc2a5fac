#include "engine/count.h"

#include "engine/emit.h"
#include "engine/relocate.h"

static bool has_only_plain_operands(const struct x86_instruction *x86)
{
    for (int i = 0; i < x86->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &x86->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                ? general_register(operand->reg.value) == NO_REGISTER
                : operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                      operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            return false;
    }
    return true;
}

static bool overwrites_flags(const struct x86_instruction *x86)
{
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_SBB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_TEST:
        return has_only_plain_operands(x86);
    default:
        return false;
    }
}

static bool is_comparison(const struct x86_instruction *x86)
{
    return x86->decoded.mnemonic == ZYDIS_MNEMONIC_CMP ||
           x86->decoded.mnemonic == ZYDIS_MNEMONIC_TEST;
}

static bool reads_register(const ZydisDecodedOperand *operand, int reg)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return general_register(operand->mem.base) == reg ||
               general_register(operand->mem.index) == reg;
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           general_register(operand->reg.value) == reg;
}

static int overwritten_register(const struct x86_instruction *x86)
{
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return RCX;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA:
        break;
    default:
        return NO_REGISTER;
    }
    if (!has_only_plain_operands(x86) || x86->operands[0].size < 32)
        return NO_REGISTER;
    int reg = general_register(x86->operands[0].reg.value);
    return reg == RSP || reads_register(&x86->operands[1], reg) ? NO_REGISTER : reg;
}

struct count_plan count_plan(const struct instruction *block, size_t count, bool loops_to_itself)
{
    int reg;
    enum isa_flow flow = count ? block[count - 1].flow : FLOW_NEXT;
    if (flow == FLOW_INDIRECT_JUMP || flow == FLOW_INDIRECT_CALL)
        return (struct count_plan){COUNT_BY_EDGES, count, NO_REGISTER};
    if (loops_to_itself && (reg = spare_register(registers_used_by(block, count))) != NO_REGISTER)
        return (struct count_plan){COUNT_IN_LOOP_REGISTER, 0, reg};
    for (size_t i = 0; i < count; i++)
        if (overwrites_flags(&block[i].x86))
            return (struct count_plan){COUNT_WITH_INC, i, NO_REGISTER};
    for (size_t i = 0; i < count; i++)
        if (is_comparison(&block[i].x86))
            return (struct count_plan){COUNT_BETWEEN_COMPARISONS, i, NO_REGISTER};
    for (size_t i = 0; i < count; i++)
        if ((reg = overwritten_register(&block[i].x86)) != NO_REGISTER)
            return (struct count_plan){COUNT_WITH_DEAD_REGISTER, i, reg};
    if (flow == FLOW_CALL)
        return (struct count_plan){COUNT_IN_CALL, count - 1, R11};
    if (flow == FLOW_RETURN)
        return (struct count_plan){COUNT_IN_RETURN, count, RCX};
    /* Whatever reads the saved register next must wait for memory. Compilers use r11 least. */
    return (struct count_plan){COUNT_WITH_SAVED_REGISTER, 0, R11};
}

void emit_count(struct count_plan plan, uint32_t counter)
{
    switch (plan.method) {
    case COUNT_BY_EDGES:
        break;
    case COUNT_WITH_INC:
    case COUNT_BETWEEN_COMPARISONS:
        emit_increment(&cache.hot, at_counter(counter));
        break;
    case COUNT_WITH_DEAD_REGISTER:
    case COUNT_IN_RETURN:
        emit_add_to_counter(&cache.hot, counter, plan.reg, NO_REGISTER, 1);
        break;
    case COUNT_WITH_SAVED_REGISTER:
        emit(&cache.hot, OP_STORE, plan.reg, AT_FIELD(spilled_briefly));
        emit_add_to_counter(&cache.hot, counter, plan.reg, NO_REGISTER, 1);
        emit(&cache.hot, OP_LOAD, plan.reg, AT_FIELD(spilled_briefly));
        break;
    case COUNT_IN_CALL:
        EMIT(&cache.hot, 0x41, 0x53); /* push %r11 */
        emit_add_to_counter(&cache.hot, counter, R11, NO_REGISTER, 1);
        EMIT(&cache.hot, 0x41, 0x5b); /* pop %r11 */
        break;
    case COUNT_IN_LOOP_REGISTER:
        /* Stored on every iteration, since the process may be killed in any. Nothing waits for
         * the store, as the next `inc` would. */
        emit(&cache.hot, OP_LEA, plan.reg, at_register(plan.reg, 1));
        emit(&cache.hot, OP_STORE, plan.reg, at_counter(counter));
        break;
    }
}
