/* Decides whether a kernel may run, and what becomes of its back branch. */
#include "throughput/measure/rig.h"

#include "throughput/measure/timing.h"

#include <string.h>

int rig_register_number(ZydisRegister reg)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    bool is_integer = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return is_integer ? (int)(whole - ZYDIS_REGISTER_RAX) : RIG_NO_REGISTER;
}

bool rig_is_taken(uint8_t opcode, uint64_t flags)
{
    bool carry = flags & ZYDIS_CPUFLAG_CF, zero = flags & ZYDIS_CPUFLAG_ZF;
    bool sign = flags & ZYDIS_CPUFLAG_SF, overflow = flags & ZYDIS_CPUFLAG_OF;
    const bool conditions[] = {overflow,
                               carry,
                               zero,
                               carry || zero,
                               sign,
                               flags & ZYDIS_CPUFLAG_PF,
                               sign != overflow,
                               zero || sign != overflow};
    return conditions[opcode >> 1 & 7] != (opcode & 1);
}

bool rig_decode(const struct kernel_instruction *source, struct rig_instruction *instruction)
{
    ZydisDecoder decoder;
    *instruction = (struct rig_instruction){.region = -1};
    memcpy(instruction->bytes, source->bytes, source->length);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, source->bytes, source->length,
                                               &instruction->info, instruction->operands));
}

static const char *category_refusal(const ZydisDecodedInstruction *info)
{
    switch (info->meta.category) {
        // clang-format off
    case ZYDIS_CATEGORY_SYSCALL: case ZYDIS_CATEGORY_INTERRUPT:
        return "is a system call or a trap";
    case ZYDIS_CATEGORY_CALL: case ZYDIS_CATEGORY_RET:
        return "leaves the kernel";
    case ZYDIS_CATEGORY_SYSTEM: case ZYDIS_CATEGORY_SYSRET: case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP: case ZYDIS_CATEGORY_VTX: case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_UINTR: case ZYDIS_CATEGORY_ENQCMD:
        return "is a privileged or system instruction";
    case ZYDIS_CATEGORY_SEGOP: case ZYDIS_CATEGORY_XSAVE: case ZYDIS_CATEGORY_XSAVEOPT:
    case ZYDIS_CATEGORY_RDWRFSGS: case ZYDIS_CATEGORY_PKU: case ZYDIS_CATEGORY_WAITPKG:
    case ZYDIS_CATEGORY_AMX_TILE:
        return "depends on the state of the thread";
    case ZYDIS_CATEGORY_STRINGOP: case ZYDIS_CATEGORY_CLZERO: case ZYDIS_CATEGORY_PADLOCK:
    case ZYDIS_CATEGORY_MOVDIR:
        return "has accesses that cannot be bounded";
    case ZYDIS_CATEGORY_X87_ALU: case ZYDIS_CATEGORY_FCMOV:
        return "needs a prepared x87 stack";
        // clang-format on
    default:
        return NULL;
    }
}

static const char *mnemonic_refusal(const ZydisDecodedInstruction *info)
{
    switch (info->mnemonic) {
        // clang-format off
    case ZYDIS_MNEMONIC_UD0: case ZYDIS_MNEMONIC_UD1: case ZYDIS_MNEMONIC_UD2:
        return "is a system call or a trap";
    case ZYDIS_MNEMONIC_CLI: case ZYDIS_MNEMONIC_STI: case ZYDIS_MNEMONIC_CPUID:
        return "is a privileged or system instruction";
    case ZYDIS_MNEMONIC_POPF: case ZYDIS_MNEMONIC_POPFQ: case ZYDIS_MNEMONIC_STD:
    case ZYDIS_MNEMONIC_LDMXCSR: case ZYDIS_MNEMONIC_VLDMXCSR: case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64: case ZYDIS_MNEMONIC_XBEGIN: case ZYDIS_MNEMONIC_XABORT:
        return "changes the state of the thread";
    case ZYDIS_MNEMONIC_XLAT: case ZYDIS_MNEMONIC_ENTER:
        return "has accesses that cannot be bounded";
        // clang-format on
    default:
        return NULL;
    }
}

static const char *operand_refusal(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_SEGMENT
                   ? "uses a segment register"
                   : NULL;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return NULL;
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return "accesses thread-local storage";
    return operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB ? "has a vector of addresses" : NULL;
}

const char *rig_refusal(const struct rig_instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    if (info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
        return "is a privileged or system instruction";
    if (info->meta.branch_type && info->meta.category != ZYDIS_CATEGORY_RET &&
        !info->raw.imm[0].is_relative)
        return "is an indirect branch";
    const char *reason = category_refusal(info) ?: mnemonic_refusal(info);
    for (unsigned at = 0; at < info->operand_count && !reason; at++)
        reason = operand_refusal(&instruction->operands[at]);
    return reason;
}

static bool is_branch(const struct kernel_instruction *instruction)
{
    return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
}

/* The counter's `dec` takes the place of a comparison that only the back branch needs. */
static void drop_back_branch(struct rig *rig, const struct kernel *kernel)
{
    size_t last = --rig->body.count;
    rig->adds_slot = last && kernel->instructions.items[last - 1].traits & TRAIT_FUSES;
    if (!rig->adds_slot || kernel->instructions.items[last - 1].access_count)
        return;
    ZydisMnemonic before = rig->body.items[last - 1].info.mnemonic;
    if (before == ZYDIS_MNEMONIC_CMP || before == ZYDIS_MNEMONIC_TEST) {
        rig->body.count--;
        rig->adds_slot = false;
    }
}

static const char *inner_branch_refusal(const struct kernel *kernel, size_t at,
                                        const ZydisDecodedInstruction *info)
{
    const struct kernel_instruction *source = &kernel->instructions.items[at];
    if (source->flow != FLOW_BRANCH)
        return NULL;
    if (info->opcode >= 0xe0) /* loop and jrcxz */
        return "is a branch whose condition cannot be reversed";
    bool is_taken = at + 1 < kernel->instructions.count &&
                    source[1].address != source->address + source->length;
    return is_taken ? "is a taken branch inside the kernel" : NULL;
}

static void note_registers(struct rig *rig)
{
    unsigned used = 1U << RIG_RSP;
    ARRAY_EACH (instruction, &rig->body) {
        rig->uses_vex |= instruction->info.encoding >= ZYDIS_INSTRUCTION_ENCODING_XOP;
        for (unsigned at = 0; at < instruction->info.operand_count; at++) {
            const ZydisDecodedOperand *operand = &instruction->operands[at];
            bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
            bool is_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
            ZydisRegister named[] = {is_register ? operand->reg.value : 0,
                                     is_memory ? operand->mem.base : 0,
                                     is_memory ? operand->mem.index : 0};
            for (size_t i = 0; i < LENGTH_OF(named); i++) {
                int number = rig_register_number(named[i]);
                used |= number < 0 ? 0 : 1U << number;
            }
            rig->uses_evex |= ZydisRegisterGetClass(named[0]) == ZYDIS_REGCLASS_MASK;
        }
    }
    rig->counter = used == 0xffff ? RIG_NO_REGISTER : __builtin_ctz(~used);
}

int rig_plan(const struct kernel *kernel, bool is_unrolled, struct rig *rig, struct error *error)
{
    enum { UNROLLED_INSTRUCTIONS = 128 };
    size_t count = kernel->instructions.count;
    *rig = (struct rig){.copies = 1, .adds_slot = !is_unrolled};
    if (!count || count > TIMING_MAX_INSTRUCTIONS)
        return error_set(error, "a kernel must have 1 to %d instructions", TIMING_MAX_INSTRUCTIONS);
    if (!array_extend(&rig->body, count))
        return error_no_memory(error);
    bool loops = !is_unrolled && is_branch(&kernel->instructions.items[count - 1]);
    for (size_t at = 0; at < count; at++) {
        const struct kernel_instruction *source = &kernel->instructions.items[at];
        struct rig_instruction *instruction = &rig->body.items[at];
        const char *reason =
            rig_decode(source, instruction) ? rig_refusal(instruction) : "is not x86";
        if (!reason && !(loops && at == count - 1))
            reason = inner_branch_refusal(kernel, at, &instruction->info);
        if (reason)
            return error_set(error, "instruction %zu (%s) %s", at + 1, source->key, reason);
    }
    if (loops)
        drop_back_branch(rig, kernel);
    if (is_unrolled)
        rig->copies = (unsigned)((UNROLLED_INSTRUCTIONS + count - 1) / count);
    note_registers(rig);
    rig_plan_addresses(rig, kernel);
    if (rig->region_count > RIG_MAX_REGIONS)
        return error_set(error, "it has more than %d separate arrays", RIG_MAX_REGIONS - 1);
    return 0;
}
