#include "engine/emit.h"

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };
enum { MOD_INDIRECT = 0x00, MOD_DISP8 = 0x40, MOD_DISP32 = 0x80, MOD_REGISTER = 0xc0 };
enum { RM_SIB = 4, RM_RIP = 5, SIB_NO_INDEX = 4, SIB_NO_BASE = 5 };
enum { OP_JMP = 0xe9, OP_ESCAPE = 0x0f, OP_JCC = 0x80, OP_GROUP_5 = 0xff };
enum { GROUP_5_INC = 0, GROUP_5_JMP = 4, GROUP_5_PUSH = 6, GROUP_1_SUB = 5, GROUP_1_CMP = 7 };

enum { LONGEST_NOP = 8 };

static const uint8_t nops[LONGEST_NOP + 1][LONGEST_NOP] = {
    [1] = {0x90},
    [2] = {0x66, 0x90},
    [3] = {0x0f, 0x1f, 0x00},
    [4] = {0x0f, 0x1f, 0x40},
    [5] = {0x0f, 0x1f, 0x44},
    [6] = {0x66, 0x0f, 0x1f, 0x44},
    [7] = {0x0f, 0x1f, 0x80},
    [8] = {0x0f, 0x1f, 0x84},
};

void emit_nops(struct area *area, size_t bytes)
{
    for (; bytes > LONGEST_NOP; bytes -= LONGEST_NOP)
        emit_bytes(area, nops[LONGEST_NOP], LONGEST_NOP);
    emit_bytes(area, nops[bytes], bytes);
}

void emit_u32(struct area *area, uint32_t value)
{
    emit_bytes(area, &value, sizeof value);
}

void emit_relative(struct area *area, const void *target)
{
    emit_u32(area, (const uint8_t *)target - (area->at + sizeof(uint32_t)));
}

static uint8_t rex_bits(int reg, int index, int base)
{
    return (reg >= R8 ? REX_R : 0) | (index >= R8 ? REX_X : 0) | (base >= R8 ? REX_B : 0);
}

static void emit_operands(struct area *area, int reg, struct address address)
{
    int base = address.base, index = address.index;
    bool has_base = base != NO_REGISTER, has_index = index != NO_REGISTER;
    int mod = MOD_DISP32;
    if (!has_base || (!address.displacement && (base & 7) != RBP))
        mod = MOD_INDIRECT;
    else if (address.displacement == (int8_t)address.displacement)
        mod = MOD_DISP8;

    if (has_base && !has_index && (base & 7) != RSP) {
        EMIT(area, mod | (reg & 7) << 3 | (base & 7));
    } else {
        int scaled_index =
            has_index ? __builtin_ctz(address.scale) << 3 | (index & 7) : SIB_NO_INDEX;
        EMIT(area, mod | (reg & 7) << 3 | RM_SIB,
             scaled_index << 3 | (has_base ? base & 7 : SIB_NO_BASE));
    }
    if (mod == MOD_DISP8)
        EMIT(area, address.displacement);
    else if (mod == MOD_DISP32 || !has_base)
        emit_u32(area, address.displacement);
}

/* `reg` is a register, or the part of the opcode that takes its place. */
static void emit_instruction(struct area *area, int rex, int opcode, int reg,
                             struct address address)
{
    if (address.segment)
        EMIT(area, address.segment);
    if (address.is_32_bit)
        EMIT(area, PREFIX_ADDRESS_SIZE);
    rex |= rex_bits(reg, address.index, address.base);
    if (rex)
        EMIT(area, REX | rex);
    if (opcode > UINT8_MAX)
        EMIT(area, OP_ESCAPE);
    EMIT(area, opcode & UINT8_MAX);
    emit_operands(area, reg, address);
}

void emit(struct area *area, enum opcode opcode, int reg, struct address address)
{
    emit_instruction(area, REX_W, opcode, reg, address);
}

void emit_constant(struct area *area, int reg, uint64_t value)
{
    int rex = (value > UINT32_MAX ? REX_W : 0) | rex_bits(0, 0, reg);
    if (rex)
        EMIT(area, REX | rex);
    EMIT(area, 0xb8 | (reg & 7)); /* mov $value, reg */
    emit_bytes(area, &value, rex & REX_W ? sizeof(uint64_t) : sizeof(uint32_t));
}

void emit_copy_register(struct area *area, int to, int from)
{
    EMIT(area, REX | REX_W | rex_bits(to, 0, from), OP_LOAD,
         MOD_REGISTER | (to & 7) << 3 | (from & 7));
}

bool emit_reaches(const struct area *area, const void *target)
{
    enum { INSTRUCTION_BYTES = 7 };
    return fits_int32((int64_t)((uint64_t)target - (uint64_t)area->at - INSTRUCTION_BYTES));
}

void emit_relative_operand(struct area *area, enum opcode opcode, int reg, const void *target)
{
    EMIT(area, REX | REX_W | rex_bits(reg, 0, 0), opcode, (reg & 7) << 3 | RM_RIP);
    emit_relative(area, target);
}

void emit_store_u32(struct area *area, struct address address, uint32_t value)
{
    emit_instruction(area, 0, OP_STORE_CONSTANT, 0, address);
    emit_u32(area, value);
}

/* vmovdqu or vmovdqu32. Their prefixes hold the registers' high bits inverted. */
void emit_store_vector(struct area *area, int number, bool is_zmm, struct address address)
{
    enum { MAP_0F = 1, LOW_16_REGISTERS = 0x10 };
    uint8_t extensions = (~rex_bits(number & R8, 0, address.base) & 7) << 5 | MAP_0F;
    EMIT(area, address.segment);
    if (is_zmm)
        EMIT(area, 0x62, extensions | (number < 16 ? LOW_16_REGISTERS : 0), 0x7e, 0x48);
    else
        EMIT(area, 0xc4, extensions, 0x7e);
    EMIT(area, 0x7f, MOD_DISP32 | (number & 7) << 3 | RM_SIB,
         SIB_NO_INDEX << 3 | (address.base & 7));
    emit_u32(area, address.displacement);
}

void emit_low_byte_of_rax(struct area *area, int to)
{
    EMIT(area, REX | rex_bits(to, 0, 0), OP_ESCAPE, OP_LOAD_BYTE & UINT8_MAX,
         MOD_REGISTER | (to & 7) << 3);
}

void emit_read_fs_base(struct area *area, int to)
{
    EMIT(area, 0xf3, REX | REX_W | rex_bits(0, 0, to), OP_ESCAPE, 0xae, MOD_REGISTER | (to & 7));
}

void emit_push(struct area *area, uint64_t value)
{
    if (fits_int32(value)) {
        EMIT(area, 0x68); /* push $value */
        emit_u32(area, value);
        return;
    }
    /* Two 4-byte stores would stall the 8-byte load of the matching return. */
    uint64_t *literal = cache_allocate_data(sizeof *literal);
    *literal = value;
    EMIT(area, OP_GROUP_5, GROUP_5_PUSH << 3 | RM_RIP);
    emit_relative(area, literal);
}

void emit_compare(struct area *area, struct address address, const uint8_t *expected, int bytes)
{
    if (bytes == 2)
        EMIT(area, 0x66); /* operand size */
    emit_instruction(area, 0, bytes == 1 ? 0x80 : 0x81, GROUP_1_CMP, address);
    emit_bytes(area, expected, bytes);
}

void emit_subtract_constant(struct area *area, struct address address, int32_t value)
{
    emit_instruction(area, REX_W, 0x81, GROUP_1_SUB, address);
    emit_u32(area, value);
}

void emit_test_constant(struct area *area, int reg, int32_t value)
{
    EMIT(area, REX | rex_bits(0, 0, reg), 0xf7, MOD_REGISTER | (reg & 7));
    emit_u32(area, value);
}

void emit_increment(struct area *area, struct address address)
{
    emit_instruction(area, REX_W, OP_GROUP_5, GROUP_5_INC, address);
}

void emit_add_to_counter(struct area *area, uint32_t counter, int scratch, int reg, int constant)
{
    emit(area, OP_LOAD, scratch, at_counter(counter));
    emit(area, OP_LEA, scratch, at_sum(scratch, reg, constant));
    emit(area, OP_STORE, scratch, at_counter(counter));
}

void emit_spill(struct area *area)
{
    emit(area, OP_STORE, RAX, AT_FIELD(spilled_rax));
    emit(area, OP_STORE, RCX, AT_FIELD(spilled_rcx));
}

void emit_unspill(struct area *area)
{
    emit(area, OP_LOAD, RAX, AT_FIELD(spilled_rax));
    emit(area, OP_LOAD, RCX, AT_FIELD(spilled_rcx));
}

void emit_save_flags(struct area *area)
{
    EMIT(area, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto %al */
}

void emit_restore_flags(struct area *area)
{
    EMIT(area, 0x04, 0x7f, 0x9e); /* add $127, %al sets the overflow flag again; sahf the rest */
}

void emit_jump(struct area *area, int condition, const void *target)
{
    if (condition == ALWAYS)
        EMIT(area, OP_JMP);
    else
        EMIT(area, OP_ESCAPE, OP_JCC | condition);
    emit_relative(area, target);
}

void emit_jump_through(struct area *area, struct address address)
{
    emit_instruction(area, 0, OP_GROUP_5, GROUP_5_JMP, address);
}

/* A store is atomic for other cores only within one cache line. */
uint8_t *emit_patchable_jump(struct area *area, int condition, const void *target)
{
    size_t left_in_line = CACHE_LINE - (uint64_t)area->at % CACHE_LINE;
    if (left_in_line < (size_t)JUMP_BYTES + (condition != ALWAYS))
        emit_nops(area, left_in_line);
    uint8_t *jump = area->at;
    emit_jump(area, condition, target);
    return jump;
}

/* Writes a few bytes within a cache line by one 8-byte store. */
static void patch(uint8_t *at, const uint8_t *bytes, size_t count)
{
    uint64_t word;
    size_t left_in_line = CACHE_LINE - (uint64_t)at % CACHE_LINE;
    size_t lead = left_in_line < sizeof word ? sizeof word - left_in_line : 0;
    memcpy(&word, at - lead, sizeof word);
    memcpy((uint8_t *)&word + lead, bytes, count);
    __asm__ volatile("mov %1, (%0)" : : "r"(at - lead), "r"(word) : "memory");
}

void emit_retarget(uint8_t *jump, const void *target)
{
    if (jump[0] == OP_ESCAPE && jump[1] & OP_JCC) {
        int32_t displacement = (const uint8_t *)target - (jump + 1 + JUMP_BYTES);
        patch(jump + 2, (const uint8_t *)&displacement, sizeof displacement);
        return;
    }
    int32_t displacement = (const uint8_t *)target - (jump + JUMP_BYTES);
    uint8_t bytes[JUMP_BYTES] = {OP_JMP};
    memcpy(bytes + 1, &displacement, sizeof displacement);
    /* Code is often emitted right behind the jump that first needed it. */
    patch(jump, displacement ? bytes : nops[JUMP_BYTES], JUMP_BYTES);
}
