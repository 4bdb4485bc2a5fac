/* The block is run once on symbols: each register holds a sum of multiples of the registers at the
 * loop's top, or is unknown. At the end a register is invariant if it holds itself, and an
 * induction if it holds itself plus a sum of invariants, its step. An address made of only those
 * two kinds is affine, and its stride is the same sum over their steps. All arithmetic wraps at 64
 * bits, as the CPU's does; narrower results are unknown. */
#include "engine/affine.h"

#include "engine/rings.h"
#include "isa/x86_sites.h"
#include "stream/trace.h"

enum { CONSTANT = REGISTER_COUNT };

struct sum {
    uint64_t factors[REGISTER_COUNT + 1];
    bool is_unknown;
};

static const struct sum unknown = {.is_unknown = true};

static struct sum constant(uint64_t value)
{
    return (struct sum){.factors[CONSTANT] = value};
}

static struct sum plus(struct sum sum, struct sum addend, uint64_t times)
{
    for (int i = 0; i <= CONSTANT; i++)
        sum.factors[i] += addend.factors[i] * times;
    sum.is_unknown |= addend.is_unknown;
    return sum;
}

static struct sum in_register(const struct sum *registers, ZydisRegister reg, uint64_t rip)
{
    if (reg == ZYDIS_REGISTER_NONE || reg == ZYDIS_REGISTER_RIP)
        return constant(reg == ZYDIS_REGISTER_RIP ? rip : 0);
    return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? registers[general_register(reg)]
                                                              : unknown;
}

static struct sum address_of(const struct sum *registers, const struct x86_site *site, uint64_t rip)
{
    struct sum sum = plus(constant(site->displacement), in_register(registers, site->base, rip), 1);
    return site->is_32_bit ? unknown
                           : plus(sum, in_register(registers, site->index, rip), site->scale);
}

static struct sum value_of(const struct sum *registers, const struct instruction *instruction,
                           int number)
{
    const ZydisDecodedOperand *operand = &instruction->x86.operands[number];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return constant(operand->imm.value.u);
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return in_register(registers, operand->reg.value, 0);
    if (instruction->x86.decoded.mnemonic != ZYDIS_MNEMONIC_LEA)
        return unknown;
    struct x86_site site = {.base = operand->mem.base,
                            .index = operand->mem.index,
                            .scale = operand->mem.scale,
                            .displacement = operand->mem.disp.value,
                            .is_32_bit = instruction->x86.decoded.address_width == 32};
    return address_of(registers, &site, next_pc(instruction));
}

/* What the first operand, a 64-bit register, holds afterwards. */
static struct sum result_of(const struct sum *registers, const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->x86.decoded;
    const ZydisDecodedOperand *last =
        &instruction->x86.operands[decoded->operand_count_visible - 1];
    bool has_immediate = last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    struct sum old = value_of(registers, instruction, 0);
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_LEA:
        return value_of(registers, instruction, 1);
    case ZYDIS_MNEMONIC_ADD:
        return plus(old, value_of(registers, instruction, 1), 1);
    case ZYDIS_MNEMONIC_SUB:
        return plus(old, value_of(registers, instruction, 1), -1);
    case ZYDIS_MNEMONIC_INC:
        return plus(old, constant(1), 1);
    case ZYDIS_MNEMONIC_DEC:
        return plus(old, constant(1), -1);
    case ZYDIS_MNEMONIC_NEG:
        return plus(constant(0), old, -1);
    case ZYDIS_MNEMONIC_SHL:
        return has_immediate ? plus(constant(0), old, UINT64_C(1) << last->imm.value.u % 64)
                             : unknown;
    case ZYDIS_MNEMONIC_IMUL:
        return has_immediate
                   ? plus(constant(0), value_of(registers, instruction, 1), last->imm.value.u)
                   : unknown;
    default:
        return unknown;
    }
}

uint16_t affine_written_registers(const struct x86_instruction *x86)
{
    ZydisInstructionCategory category = x86->decoded.meta.category;
    uint16_t written = 0;
    for (int i = 0; i < x86->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &x86->operands[i];
        int reg = NO_REGISTER;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            reg = general_register(operand->reg.value);
        /* Zydis does not list the pointers of every string instruction as written. */
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                 (category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_IOSTRINGOP))
            reg = general_register(operand->mem.base);
        written |= reg == NO_REGISTER ? 0 : 1u << reg;
    }
    return written;
}

static void execute(struct sum *registers, const struct instruction *instruction)
{
    const ZydisDecodedOperand *first = &instruction->x86.operands[0];
    bool has_result = instruction->x86.decoded.operand_count_visible &&
                      first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                      ZydisRegisterGetClass(first->reg.value) == ZYDIS_REGCLASS_GPR64;
    struct sum result = has_result ? result_of(registers, instruction) : unknown;
    uint16_t written = affine_written_registers(&instruction->x86);
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        if (written >> reg & 1)
            registers[reg] =
                has_result && reg == general_register(first->reg.value) ? result : unknown;
}

static bool is_zero(const struct sum *sum)
{
    for (int i = 0; i <= CONSTANT; i++)
        if (sum->factors[i])
            return false;
    return !sum->is_unknown;
}

/* Turns the registers' values at the end into their steps. */
static void find_steps(struct sum *registers)
{
    uint16_t changing = 0;
    for (int reg = 0; reg < REGISTER_COUNT; reg++) {
        registers[reg].factors[reg]--;
        changing |= !is_zero(&registers[reg]) << reg;
    }
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        for (int other = 0; other < REGISTER_COUNT; other++)
            registers[reg].is_unknown |= registers[reg].factors[other] && changing >> other & 1;
}

static void add_terms(struct affine_loop *loop, size_t part, const struct sum *sum, bool is_stride)
{
    for (int i = 0; i <= CONSTANT; i++)
        if (sum->factors[i])
            loop->terms[loop->term_count++] =
                (struct term){sum->factors[i], part, i == CONSTANT ? 0 : i + 1, is_stride, 0};
}

static void add_lane(struct affine_loop *loop, size_t part, const struct sum *address,
                     const struct sum *steps)
{
    struct sum stride = constant(0);
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        if (address->factors[reg])
            stride = plus(stride, steps[reg], address->factors[reg]);
    if (address->is_unknown || stride.is_unknown) {
        loop->listed |= UINT64_C(1) << part;
    } else {
        add_terms(loop, part, address, false);
        add_terms(loop, part, &stride, true);
    }
}

/* Adds the instruction's accesses, and their addresses in the first iteration. */
static bool add_parts(struct affine_loop *loop, struct sum *addresses, const struct sum *registers,
                      const struct instruction *instruction, size_t index)
{
    struct x86_site sites[X86_MAX_SITES];
    size_t count = rings_orders()->wants_accesses ? x86_sites(&instruction->x86, sites) : 0;
    if (x86_activity(&instruction->x86).kind != X86_FIXED ||
        instruction->x86.decoded.mnemonic == ZYDIS_MNEMONIC_WRFSBASE ||
        loop->part_count + count > LOOP_MAX_LANES)
        return false;
    for (const struct x86_site *site = sites; site < sites + count; site++) {
        if (site->form != X86_SITE_PLAIN || site->uses_fs || site->is_32_bit)
            return false;
        addresses[loop->part_count] = address_of(registers, site, next_pc(instruction));
        loop->parts[loop->part_count++] =
            (struct part){.shape = site->bytes | x86_shape_flags(site), .instruction = index};
    }
    return true;
}

bool affine_analyse(const struct instruction *block, size_t count, struct affine_loop *loop)
{
    static struct sum registers[REGISTER_COUNT], addresses[LOOP_MAX_LANES];
    for (int reg = 0; reg < REGISTER_COUNT; reg++) {
        registers[reg] = constant(0);
        registers[reg].factors[reg] = 1;
    }
    loop->part_count = loop->term_count = loop->listed = 0;
    for (size_t i = 0; i < count; i++) {
        if (!add_parts(loop, addresses, registers, &block[i], i))
            return false;
        execute(registers, &block[i]);
    }
    find_steps(registers);
    for (size_t part = 0; part < loop->part_count; part++) {
        if (loop->term_count > BLOCK_MAX_TERMS - 2 * (CONSTANT + 1))
            return false;
        add_lane(loop, part, &addresses[part], registers);
    }
    return true;
}
