/* What an x86 instruction reads and writes, as the renamer sees it. */
#include "throughput/x86/decoding.h"

enum {
    OTHER_FLAGS = ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_AF |
                  ZYDIS_CPUFLAG_PF,
};

static bool is_stack_step(const ZydisDecodedInstruction *decoded)
{
    ZydisInstructionCategory category = decoded->meta.category;
    return category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP ||
           category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET;
}

/* Legacy SSE instructions that write part of a register keep the rest, but for these. */
static bool clears_rest_of_vector(const struct x86_decoding *x86)
{
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD:
        return x86->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVQ2DQ:
    case ZYDIS_MNEMONIC_CVTPD2PS:
    case ZYDIS_MNEMONIC_CVTPD2DQ:
    case ZYDIS_MNEMONIC_CVTTPD2DQ:
        return true;
    default:
        return x86->decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    }
}

static bool has_false_dependency(const struct x86_decoding *x86)
{
    switch (x86->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_BSF: /* they keep the destination if the source is zero */
    case ZYDIS_MNEMONIC_BSR:
        return true;
    case ZYDIS_MNEMONIC_POPCNT:
        return x86->core->popcnt_waits;
    case ZYDIS_MNEMONIC_LZCNT:
    case ZYDIS_MNEMONIC_TZCNT:
        return x86->core->lzcnt_waits;
    default:
        return false;
    }
}

static bool write_needs_old_value(const struct x86_decoding *x86,
                                  const ZydisDecodedOperand *operand)
{
    if (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE)
        return x86->decoded.avx.mask.mode != ZYDIS_MASK_MODE_ZEROING;
    switch (ZydisRegisterGetClass(operand->reg.value)) {
    case ZYDIS_REGCLASS_GPR8:
        return !x86->core->renames_low_bytes;
    case ZYDIS_REGCLASS_GPR16:
        return true;
    case ZYDIS_REGCLASS_XMM:
        return operand->size < 128 && !clears_rest_of_vector(x86);
    default:
        return has_false_dependency(x86);
    }
}

static bool is_unused_mask(const ZydisDecodedOperand *operand)
{
    return operand->encoding == ZYDIS_OPERAND_ENCODING_MASK &&
           operand->reg.value == ZYDIS_REGISTER_K0;
}

/* A pointer that the instruction moves on by itself, whatever the data. */
static void add_update(struct kernel_instruction *instruction, unsigned number)
{
    kernel_add_operand(instruction, number, READ_UPDATE);
    kernel_add_operand(instruction, number, WRITE_UPDATE);
    instruction->cost.update_latency = 1;
}

static void add_register(struct x86_decoding *x86, const ZydisDecodedOperand *operand)
{
    struct kernel_instruction *instruction = x86->instruction;
    unsigned number = x86_decoding_register(x86, operand->reg.value);
    bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (number == KERNEL_X86_RSP && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
        is_stack_step(&x86->decoded)) {
        if (x86->core->stack_engine)
            instruction->traits |= TRAIT_STACK_STEP;
        else
            add_update(instruction, number);
        return;
    }
    if (is_unused_mask(operand))
        return;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ || write_needs_old_value(x86, operand))
        kernel_add_operand(instruction, number, READ_DATA);
    if (writes)
        kernel_add_operand(instruction, number, WRITE_RESULT);
    if (number == KERNEL_X86_RSP)
        instruction->traits |= writes ? TRAIT_STACK_WRITE : TRAIT_STACK_READ;
}

struct kernel_sum x86_decoding_address(const struct x86_decoding *x86,
                                       const ZydisDecodedOperand *operand)
{
    /* Any places will do for these, if they are far from each other and from small constants. */
    const uint64_t fs_base = 1ULL << 60, gs_base = 1ULL << 61, unlinked_spacing = 1 << 20;
    uint64_t offset = operand->mem.disp.value;
    unsigned base = x86_decoding_register(x86, operand->mem.base);
    if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP) {
        uint64_t next = x86->instruction->address + x86->decoded.length;
        /* No displacement means a symbol that is not linked yet, which may be any. */
        offset = offset ? next + offset : next * unlinked_spacing;
        base = KERNEL_START;
    }
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
        offset += operand->mem.segment == ZYDIS_REGISTER_FS   ? fs_base
                  : operand->mem.segment == ZYDIS_REGISTER_GS ? gs_base
                                                              : 0;
    return (struct kernel_sum){base, x86_decoding_register(x86, operand->mem.index),
                               operand->mem.scale, (int64_t)offset};
}

static bool has_vector_data(const struct x86_decoding *x86)
{
    for (unsigned i = 0; i < x86->decoded.operand_count; i++)
        if (x86->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            x86_decoding_register(x86, x86->operands[i].reg.value) >= KERNEL_X86_VECTOR)
            return true;
    return false;
}

static void add_access(struct x86_decoding *x86, const ZydisDecodedOperand *operand)
{
    struct kernel_instruction *instruction = x86->instruction;
    if (instruction->access_count == KERNEL_MAX_ACCESSES)
        return;
    struct kernel_access *access = &instruction->accesses[instruction->access_count++];
    access->address = x86_decoding_address(x86, operand);
    access->size = operand->size / 8;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
        access->flags |= ACCESS_LOADS;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        access->flags |= ACCESS_STORES;
    if (has_vector_data(x86))
        access->flags |= ACCESS_VECTOR;
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM ||
        x86->decoded.meta.category == ZYDIS_CATEGORY_PREFETCH ||
        x86->decoded.meta.category == ZYDIS_CATEGORY_PREFETCHWT1)
        access->flags |= ACCESS_UNMATCHED;
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && is_stack_step(&x86->decoded) &&
        access->flags & ACCESS_STORES)
        access->address.offset = -access->size;
}

static void add_memory(struct x86_decoding *x86, const ZydisDecodedOperand *operand)
{
    bool is_lea = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
    enum kernel_role role = is_lea ? READ_DATA : READ_ADDRESS;
    kernel_add_operand(x86->instruction, x86_decoding_register(x86, operand->mem.base), role);
    kernel_add_operand(x86->instruction, x86_decoding_register(x86, operand->mem.index), role);
    if (operand->mem.base == ZYDIS_REGISTER_RSP &&
        operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        x86->instruction->traits |= TRAIT_STACK_READ;
    if (!is_lea)
        add_access(x86, operand);
}

static void add_flags(struct x86_decoding *x86)
{
    const ZydisAccessedFlags *flags = x86->decoded.cpu_flags;
    if (!flags)
        return;
    ZydisAccessedFlagsMask written = flags->modified | flags->set_0 | flags->set_1;
    if (flags->tested & ZYDIS_CPUFLAG_CF)
        kernel_add_operand(x86->instruction, KERNEL_X86_CARRY, READ_DATA);
    if (flags->tested & OTHER_FLAGS)
        kernel_add_operand(x86->instruction, KERNEL_X86_FLAGS, READ_DATA);
    if ((written | flags->undefined) & ZYDIS_CPUFLAG_CF)
        kernel_add_operand(x86->instruction, KERNEL_X86_CARRY, WRITE_RESULT);
    if (written & OTHER_FLAGS || flags->undefined & ZYDIS_CPUFLAG_ZF)
        kernel_add_operand(x86->instruction, KERNEL_X86_FLAGS, WRITE_RESULT);
}

/* How many values an x87 instruction pushes; negative if it pops. */
static int x87_pushes(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
        // clang-format off
    case ZYDIS_MNEMONIC_FLD: case ZYDIS_MNEMONIC_FILD: case ZYDIS_MNEMONIC_FBLD:
    case ZYDIS_MNEMONIC_FLD1: case ZYDIS_MNEMONIC_FLDZ: case ZYDIS_MNEMONIC_FLDPI:
    case ZYDIS_MNEMONIC_FLDL2E: case ZYDIS_MNEMONIC_FLDL2T: case ZYDIS_MNEMONIC_FLDLG2:
    case ZYDIS_MNEMONIC_FLDLN2: case ZYDIS_MNEMONIC_FPTAN: case ZYDIS_MNEMONIC_FSINCOS:
    case ZYDIS_MNEMONIC_FXTRACT:
        return 1;
    case ZYDIS_MNEMONIC_FSTP: case ZYDIS_MNEMONIC_FISTP: case ZYDIS_MNEMONIC_FISTTP:
    case ZYDIS_MNEMONIC_FBSTP: case ZYDIS_MNEMONIC_FADDP: case ZYDIS_MNEMONIC_FSUBP:
    case ZYDIS_MNEMONIC_FSUBRP: case ZYDIS_MNEMONIC_FMULP: case ZYDIS_MNEMONIC_FDIVP:
    case ZYDIS_MNEMONIC_FDIVRP: case ZYDIS_MNEMONIC_FCOMP: case ZYDIS_MNEMONIC_FUCOMP:
    case ZYDIS_MNEMONIC_FICOMP: case ZYDIS_MNEMONIC_FCOMIP: case ZYDIS_MNEMONIC_FUCOMIP:
    case ZYDIS_MNEMONIC_FPATAN: case ZYDIS_MNEMONIC_FYL2X: case ZYDIS_MNEMONIC_FYL2XP1:
    case ZYDIS_MNEMONIC_FFREEP: case ZYDIS_MNEMONIC_FINCSTP:
        return -1;
    case ZYDIS_MNEMONIC_FCOMPP: case ZYDIS_MNEMONIC_FUCOMPP:
        return -2;
        // clang-format on
    default:
        return mnemonic == ZYDIS_MNEMONIC_FDECSTP;
    }
}

/* Registers are numbered by their place in the file, not on the stack. A push writes the new top.
 */
static void move_x87_stack(struct x86_decoding *x86)
{
    struct kernel_instruction *instruction = x86->instruction;
    int pushes = x87_pushes(x86->decoded.mnemonic);
    uint8_t *top = &x86->kernel->x86.x87_top;
    *top = (*top + 8 - pushes) % 8;
    if (pushes <= 0)
        return;
    instruction->write_count = 0;
    kernel_add_operand(instruction, KERNEL_X86_X87 + *top, WRITE_RESULT);
    ZydisMnemonic mnemonic = x86->decoded.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_FPTAN || mnemonic == ZYDIS_MNEMONIC_FSINCOS ||
        mnemonic == ZYDIS_MNEMONIC_FXTRACT)
        kernel_add_operand(instruction, KERNEL_X86_X87 + (*top + 1) % 8, WRITE_RESULT);
}

/* Each register gets the other's value, and does not wait for its own. */
static bool add_exchange(struct x86_decoding *x86)
{
    const ZydisDecodedOperand *operands = x86->operands;
    bool is_x87 = x86->decoded.mnemonic == ZYDIS_MNEMONIC_FXCH;
    if (!is_x87 && !(x86->decoded.mnemonic == ZYDIS_MNEMONIC_XCHG &&
                     is_whole_general(&operands[0]) && is_whole_general(&operands[1])))
        return false;
    struct kernel_instruction *instruction = x86->instruction;
    unsigned first = x86_decoding_register(x86, operands[0].reg.value);
    unsigned second = x86_decoding_register(x86, operands[1].reg.value);
    kernel_add_operand(instruction, second, READ_DATA);
    kernel_add_operand(instruction, first, WRITE_RESULT);
    kernel_add_operand(instruction, first, READ_UPDATE);
    kernel_add_operand(instruction, second, WRITE_UPDATE);
    if (is_x87) /* the renamer does it */
        instruction->cost.latency = 0;
    instruction->cost.update_latency = instruction->cost.latency;
    return true;
}

/* `sbb eax, eax` is an idiom on some cores, and still needs the carry. */
static void keep_flags_of_idiom(struct kernel_instruction *instruction)
{
    if (instruction->cost.flags & COST_INDEPENDENT)
        for (unsigned i = 0; i < instruction->read_count; i++)
            if (instruction->reads[i].number == KERNEL_X86_CARRY)
                instruction->reads[i].role = READ_ADDEND;
}

/* Where cmov or cvtsi2sd takes two micro-ops, only the second needs the value that is kept. */
static void read_kept_value_late(struct x86_decoding *x86)
{
    struct kernel_instruction *instruction = x86->instruction;
    const ZydisDecodedOperand *source = &x86->operands[1];
    if (!instruction->cost.accumulator_latency || x86->decoded.operand_count_visible < 2)
        return;
    bool is_own_source =
        is_whole_general(source) &&
        x86_decoding_register(x86, source->reg.value) == instruction->reads[0].number;
    if (instruction->read_count && instruction->reads[0].role == READ_DATA && !is_own_source)
        instruction->reads[0].role = READ_ADDEND;
}

void x86_decoding_add_operands(struct x86_decoding *x86)
{
    ZydisInstructionCategory category = x86->decoded.meta.category;
    if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP)
        return;
    if (add_exchange(x86))
        return;
    for (unsigned i = 0; i < x86->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &x86->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(x86, operand);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(x86, operand);
    }
    add_flags(x86);
    move_x87_stack(x86);
    read_kept_value_late(x86);
    keep_flags_of_idiom(x86->instruction);
}
