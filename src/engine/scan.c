#include "engine/scan.h"

#include <inttypes.h>
#include <string.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"
#include "engine/hooks.h"
#include "engine/mappings.h"

/* Code past a branch is translated before it is known to run, so the gamble has a limit. */
enum { MAX_BRANCHES = 8 };
enum { INTERRUPT_OVERFLOW = 4, INTERRUPT_32_BIT_SYSCALL = 0x80 };

#define VSYSCALL_PAGE UINT64_C(0xffffffffff600000)

int general_register(ZydisRegister reg)
{
    if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15)
        return reg - ZYDIS_REGISTER_RAX;
    if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15D)
        return NO_REGISTER;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;
}

static uint16_t register_bit(ZydisRegister reg)
{
    int number = general_register(reg);
    return number == NO_REGISTER ? 0 : 1u << number;
}

static uint16_t registers_of(const struct x86_instruction *x86)
{
    uint16_t registers = 0;
    for (int i = 0; i < x86->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &x86->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            registers |= register_bit(operand->reg.value);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            registers |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
    }
    return registers;
}

static bool uses_gs(const struct x86_instruction *x86)
{
    ZydisMnemonic mnemonic = x86->decoded.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_LEA)
        return false;
    for (int i = 0; i < x86->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &x86->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.segment == ZYDIS_REGISTER_GS)
            return true;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->reg.value == ZYDIS_REGISTER_GS &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            return true;
    }
    return mnemonic == ZYDIS_MNEMONIC_RDGSBASE || mnemonic == ZYDIS_MNEMONIC_WRGSBASE;
}

/* What the engine cannot run, as a phrase; NULL for all else. */
static const char *unsupported(const struct x86_instruction *x86)
{
    const ZydisDecodedInstruction *decoded = &x86->decoded;
    uint64_t number = decoded->raw.imm[0].value.u;
    if (uses_gs(x86))
        return "the %gs register, which Sonde needs for itself";
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        decoded->mnemonic == ZYDIS_MNEMONIC_IRET || decoded->mnemonic == ZYDIS_MNEMONIC_IRETD ||
        decoded->mnemonic == ZYDIS_MNEMONIC_IRETQ)
        return "a far jump, call or return, which Sonde does not support";
    if (decoded->mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_INT &&
         (number == INTERRUPT_32_BIT_SYSCALL || number == INTERRUPT_OVERFLOW)))
        return "a 32-bit system call or trap, which Sonde does not support";
    return NULL;
}

/* In volatile code, a store might change the very next instruction. Stores to the stack are taken
 * not to: they are most of a JIT's. */
static bool may_store_to_code(const struct x86_instruction *x86)
{
    for (int i = 0; i < x86->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &x86->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base != ZYDIS_REGISTER_RSP &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            return true;
    }
    return false;
}

/* Decodes at the scan's end, reading no further than `limit`. */
static ZyanStatus decode_next(struct scan *scan, uint64_t pc, uint64_t limit)
{
    struct instruction *instruction = &scan->instructions[scan->count];
    size_t available = limit - pc;
    if (available > ZYDIS_MAX_INSTRUCTION_LENGTH)
        available = ZYDIS_MAX_INSTRUCTION_LENGTH;
    instruction->pc = pc;
    instruction->bytes = memcpy(scan->bytes + scan->size, (const void *)pc, available);
    ZyanStatus status = x86_decode(instruction->bytes, available, &instruction->x86);
    if (ZYAN_SUCCESS(status) && instruction->x86.decoded.mnemonic == ZYDIS_MNEMONIC_XBEGIN &&
        !cpu.has_transactions)
        return ZYDIS_STATUS_DECODING_ERROR;
    return status;
}

/* Lets the scan read the page at `*limit`. A fragment stays in one mapping, unless its first
 * instruction straddles two. */
static enum scan_result admit_page(struct scan *scan, uint64_t *limit)
{
    const struct mapping *mapping = mapping_at(*limit);
    if (!mapping || !mapping->is_executable ||
        (scan->count && mapping != mapping_at(scan->instructions[0].pc)))
        return SCAN_NOT_EXECUTABLE;
    if (!guest_can_read(*limit, 1))
        return SCAN_PAST_END_OF_FILE;
    scan->is_volatile |= mapping_is_volatile(mapping);
    *limit = round_down(*limit, PAGE) + PAGE;
    return SCAN_OK;
}

static enum scan_result read_instruction(struct scan *scan, uint64_t pc, uint64_t *limit)
{
    ZyanStatus status = ZYDIS_STATUS_NO_MORE_DATA;
    while (pc == *limit || (status = decode_next(scan, pc, *limit)) == ZYDIS_STATUS_NO_MORE_DATA) {
        enum scan_result result = admit_page(scan, limit);
        if (result != SCAN_OK)
            return result;
    }
    return ZYAN_SUCCESS(status) ? SCAN_OK : SCAN_UNDECODABLE;
}

static bool ends_fragment(const struct scan *scan, const struct instruction *last, int *branches)
{
    ZydisMnemonic mnemonic = last->x86.decoded.mnemonic;
    if (last->flow == FLOW_BRANCH && (scan->is_volatile || ++*branches == MAX_BRANCHES))
        return true;
    return (last->flow != FLOW_NEXT && last->flow != FLOW_BRANCH) ||
           scan->count == SCAN_MAX_INSTRUCTIONS || mnemonic == ZYDIS_MNEMONIC_UD2 ||
           mnemonic == ZYDIS_MNEMONIC_HLT || (scan->is_volatile && may_store_to_code(&last->x86)) ||
           next_pc(last) > mapping_at(scan->instructions[0].pc)->end ||
           hooks_next_stage(place_of(next_pc(last)), STAGE_REGION) != STAGE_CODE;
}

enum scan_result scan_code(uint64_t pc, struct scan *scan, uint64_t *fault_address)
{
    if (round_down(pc, PAGE) == VSYSCALL_PAGE)
        engine_stop("the program calls the vsyscall page, which Sonde does not support");
    scan->count = scan->size = 0;
    scan->is_volatile = false;
    uint64_t limit = pc;
    for (int branches = 0;;) {
        enum scan_result result = read_instruction(scan, pc + scan->size, &limit);
        struct instruction *instruction = &scan->instructions[scan->count];
        const char *problem = result == SCAN_OK ? unsupported(&instruction->x86) : NULL;
        /* Trouble further on matters only if the guest gets there. */
        if (scan->count && (result != SCAN_OK || problem))
            return SCAN_OK;
        if (problem)
            engine_stop("at 0x%" PRIx64 " the program uses %s", pc, problem);
        if (result != SCAN_OK) {
            *fault_address = result == SCAN_UNDECODABLE ? pc : limit;
            return result;
        }
        instruction->flow = x86_flow(&instruction->x86);
        instruction->registers = registers_of(&instruction->x86);
        scan->count++;
        scan->size += instruction->x86.decoded.length;
        if (ends_fragment(scan, instruction, &branches))
            return SCAN_OK;
    }
}
