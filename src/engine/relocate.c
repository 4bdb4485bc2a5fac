#include "engine/relocate.h"

#include <string.h>

#include "engine/emit.h"

enum { MODRM_REG = 0x38, MODRM_DISP32 = 0x80, MODRM_SIB = 4, SIB_ABSOLUTE = 0x25 };
enum { LOW_REGISTERS = 0x00ff, HIGH_REGISTERS = 0xff00 };

int spare_register(uint16_t busy)
{
    uint16_t spare = ~(busy | 1 << RAX | 1 << RCX | 1 << RSP);
    return spare ? 31 - __builtin_clz(spare) : NO_REGISTER;
}

static bool is_rip_relative(const struct x86_instruction *x86)
{
    for (int i = 0; i < x86->decoded.operand_count; i++)
        if (x86->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (x86->operands[i].mem.base == ZYDIS_REGISTER_RIP ||
             x86->operands[i].mem.base == ZYDIS_REGISTER_EIP))
            return true;
    return false;
}

/* The prefix bits that would extend an index and a base register. A rip-relative operand ignores
 * them, so they may be set. */
struct extension {
    bool index, base;
};

static struct extension extension_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        if (decoded->raw.vex.size == 2)
            return (struct extension){false, false};
        return (struct extension){!decoded->raw.vex.X, !decoded->raw.vex.B};
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return (struct extension){!decoded->raw.xop.X, !decoded->raw.xop.B};
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return (struct extension){!decoded->raw.evex.X, !decoded->raw.evex.B};
    default:
        return (struct extension){decoded->raw.rex.X, decoded->raw.rex.B};
    }
}

/* Emits the instruction with another addressing form, whose displacement is also 32 bits. */
static void emit_with_operand(const struct instruction *instruction, uint8_t mod_and_rm,
                              uint32_t displacement)
{
    const ZydisDecodedInstruction *decoded = &instruction->x86.decoded;
    size_t modrm = decoded->raw.modrm.offset, rest = decoded->raw.disp.offset + sizeof displacement;
    emit_bytes(&cache.hot, instruction->bytes, modrm);
    EMIT(&cache.hot, (instruction->bytes[modrm] & MODRM_REG) | mod_and_rm);
    if (mod_and_rm == MODRM_SIB)
        EMIT(&cache.hot, SIB_ABSOLUTE);
    emit_u32(&cache.hot, displacement);
    emit_bytes(&cache.hot, instruction->bytes + rest, decoded->length - rest);
}

static uint64_t rip_relative_address(const struct instruction *instruction)
{
    return next_pc(instruction) + instruction->x86.decoded.raw.disp.value;
}

static void emit_through_register(const struct instruction *instruction, struct point point)
{
    uint16_t busy = instruction->registers | 1 << R12; /* as a base, r12 would need a SIB byte */
    busy |= extension_of(&instruction->x86.decoded).base ? LOW_REGISTERS : HIGH_REGISTERS;
    if (point.loop_register != NO_REGISTER)
        busy |= 1 << point.loop_register;
    int reg = spare_register(busy);
    point.address_register = reg;
    emit(&cache.hot, OP_STORE, reg, AT_FIELD(spilled_briefly));
    emit_constant(&cache.hot, reg, rip_relative_address(instruction));
    points_mark(point);
    emit_with_operand(instruction, MODRM_DISP32 | (reg & 7), 0);
    emit(&cache.hot, OP_LOAD, reg, AT_FIELD(spilled_briefly));
}

/* False, with nothing emitted, if the operand is out of reach without a register. */
static bool emit_in_place(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->x86.decoded;
    uint64_t address = rip_relative_address(instruction);
    int64_t displacement = address - (uint64_t)(cache.hot.at + decoded->length);
    if (!is_rip_relative(&instruction->x86))
        emit_bytes(&cache.hot, instruction->bytes, decoded->length);
    else if (fits_int32(displacement) || decoded->address_width == 32)
        emit_with_operand(instruction, decoded->raw.modrm.rm, displacement);
    else if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA && decoded->operand_width >= 32)
        emit_constant(&cache.hot, general_register(instruction->x86.operands[0].reg.value),
                      decoded->operand_width == 32 ? (uint32_t)address : address);
    else if (fits_int32(address) && !extension_of(decoded).index &&
             decoded->length < ZYDIS_MAX_INSTRUCTION_LENGTH)
        emit_with_operand(instruction, MODRM_SIB, address);
    else
        return false;
    return true;
}

void emit_relocated(const struct instruction *instruction, struct point point)
{
    points_mark(point);
    if (!emit_in_place(instruction))
        emit_through_register(instruction, point);
}

void emit_relocated_unmarked(const struct instruction *instruction)
{
    emit_in_place(instruction);
}
