/* Which instruction feeds which within a block.
 *
 * One pass keeps the last writer of every register and status flag. A register is known by its
 * widest name, so al feeds rax and xmm0 feeds zmm0. The x87 registers are a stack whose top moves,
 * so they are tracked by their place relative to the top at the start of the block. */
#include "isa/ir_facts.h"
#include "isa/x86_facts.h"

enum {
    FLAG_BITS = 12,
    STATUS_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
                   ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF,
};

/* A writer is an instruction's index plus one, or 0 for none. */
struct writers {
    uint32_t of_register[ZYDIS_REGISTER_MAX_VALUE + 1];
    uint32_t of_flag[FLAG_BITS];
    unsigned x87_top;
};

struct producers {
    uint32_t writers[FACTS_MAX_PRODUCERS];
    int count;
};

/* ZYDIS_REGISTER_NONE for registers that carry no data: rip, segments, control and status. */
static ZydisRegister tracked_name(const struct writers *writers, ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
        return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    case ZYDIS_REGCLASS_GPR64:
    case ZYDIS_REGCLASS_ZMM:
    case ZYDIS_REGCLASS_MMX:
    case ZYDIS_REGCLASS_MASK:
    case ZYDIS_REGCLASS_TMM:
        return name;
    case ZYDIS_REGCLASS_X87:
        return ZYDIS_REGISTER_ST0 + (name - ZYDIS_REGISTER_ST0 + writers->x87_top) % 8;
    default:
        return ZYDIS_REGISTER_NONE;
    }
}

static void add_producer(struct producers *producers, uint32_t writer)
{
    for (int i = 0; i < producers->count; i++)
        if (producers->writers[i] == writer)
            return;
    if (writer && producers->count < FACTS_MAX_PRODUCERS)
        producers->writers[producers->count++] = writer;
}

static void read_register(const struct writers *writers, ZydisRegister name,
                          struct producers *producers)
{
    add_producer(producers, writers->of_register[tracked_name(writers, name)]);
}

static void write_register(struct writers *writers, ZydisRegister name, uint32_t writer)
{
    ZydisRegister tracked = tracked_name(writers, name);
    if (tracked != ZYDIS_REGISTER_NONE)
        writers->of_register[tracked] = writer;
}

/* A destination that may keep its value (cmov, merge masking) is an input too. Zydis shows the
 * lack of a mask as a read of k0. */
static bool is_input(const ZydisDecodedOperand *operand)
{
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
        return operand->reg.value != ZYDIS_REGISTER_K0;
    return operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
}

static struct producers find_producers(const struct writers *writers,
                                       const struct x86_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    struct producers producers = {0};
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP || x86_is_zeroing(instruction))
        return producers;
    for (int i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            read_register(writers, operand->mem.base, &producers);
            read_register(writers, operand->mem.index, &producers);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_input(operand)) {
            read_register(writers, operand->reg.value, &producers);
        }
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_XLAT) /* Zydis omits the index */
        read_register(writers, ZYDIS_REGISTER_AL, &producers);
    for (int bit = 0; bit < FLAG_BITS; bit++)
        if (decoded->cpu_flags->tested & STATUS_FLAGS & 1U << bit)
            add_producer(&producers, writers->of_flag[bit]);
    return producers;
}

/* How many registers the instruction pops off the x87 stack; -1 for a push. */
static int x87_pops(ZydisMnemonic mnemonic)
{
    static const int8_t pops[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
#define POPS(name, count) [ZYDIS_MNEMONIC_##name] = (count)
        POPS(FLD, -1),    POPS(FILD, -1),    POPS(FBLD, -1),    POPS(FLD1, -1),    POPS(FLDZ, -1),
        POPS(FLDPI, -1),  POPS(FLDL2E, -1),  POPS(FLDL2T, -1),  POPS(FLDLG2, -1),  POPS(FLDLN2, -1),
        POPS(FPTAN, -1),  POPS(FSINCOS, -1), POPS(FXTRACT, -1), POPS(FDECSTP, -1), POPS(FSTP, 1),
        POPS(FSTPNCE, 1), POPS(FISTP, 1),    POPS(FISTTP, 1),   POPS(FBSTP, 1),    POPS(FADDP, 1),
        POPS(FSUBP, 1),   POPS(FSUBRP, 1),   POPS(FMULP, 1),    POPS(FDIVP, 1),    POPS(FDIVRP, 1),
        POPS(FCOMP, 1),   POPS(FUCOMP, 1),   POPS(FICOMP, 1),   POPS(FCOMIP, 1),   POPS(FUCOMIP, 1),
        POPS(FPATAN, 1),  POPS(FYL2X, 1),    POPS(FYL2XP1, 1),  POPS(FFREEP, 1),   POPS(FINCSTP, 1),
        POPS(FCOMPP, 2),  POPS(FUCOMPP, 2),
#undef POPS
    };
    return pops[mnemonic];
}

static void write_registers(struct writers *writers, const struct x86_instruction *instruction,
                            uint32_t writer)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    for (int i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            write_register(writers, operand->reg.value, writer);
        /* Zydis omits that cmps and scas advance their pointers. */
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
            write_register(writers, operand->mem.base, writer);
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_VZEROALL)
        for (int name = ZYDIS_REGISTER_ZMM0; name <= ZYDIS_REGISTER_ZMM15; name++)
            write_register(writers, name, writer);
}

static void record_writes(struct writers *writers, const struct x86_instruction *instruction,
                          uint32_t writer)
{
    /* An x87 destination is named after a push, but before a pop. */
    int pops = x87_pops(instruction->decoded.mnemonic);
    if (pops < 0)
        writers->x87_top += pops;
    write_registers(writers, instruction, writer);
    if (pops > 0)
        writers->x87_top += pops;

    const ZydisAccessedFlags *flags = instruction->decoded.cpu_flags;
    uint32_t written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    for (int bit = 0; bit < FLAG_BITS; bit++)
        if (written & 1U << bit)
            writers->of_flag[bit] = writer;
}

size_t facts_feeds(const uint8_t *bytes, size_t size, struct feeds *feeds, size_t capacity)
{
    if (ir_is_marked(bytes, size))
        return ir_facts_feeds(bytes, size, feeds, capacity);
    struct writers writers = {0};
    struct x86_instruction instruction;
    size_t count = 0;
    while (count < capacity && ZYAN_SUCCESS(x86_decode(bytes, size, &instruction))) {
        struct producers producers = find_producers(&writers, &instruction);
        struct feeds *entry = &feeds[count++];
        *entry = (struct feeds){.opcode = x86_opcode(&instruction)};
        for (int i = 0; i < producers.count; i++)
            entry->producers[entry->producer_count++] = feeds[producers.writers[i] - 1].opcode;
        record_writes(&writers, &instruction, count);
        bytes += instruction.decoded.length;
        size -= instruction.decoded.length;
    }
    return count;
}
