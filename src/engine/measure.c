#include "engine/measure.h"

#include <string.h>

/* Tables 0 to 3 count the set bits among the low 1, 2, 4 and 8. The rest give the bytes of the
 * xsave components that each byte of eax asks for. */
enum { WHOLE_BYTE_TABLE = 3, FIRST_STATE_TABLE, STATE_TABLES = XSAVE_COMPONENTS / 8 };
_Static_assert(FIRST_STATE_TABLE + STATE_TABLES == UNIT_TABLE_COUNT, "a table for each");

static uint16_t state_bytes(int byte, unsigned bits)
{
    uint16_t bytes = byte == 0 ? XSAVE_HEADER_END : 0;
    for (int bit = 0; bit < 8; bit++)
        if (bits >> bit & 1)
            bytes += cpu.component_bytes[8 * byte + bit];
    return bytes;
}

void measure_fill_tables(struct thread *thread)
{
    static uint16_t tables[UNIT_TABLE_COUNT][256];
    static bool is_filled;
    for (unsigned bits = 0; bits < 256 && !is_filled; bits++) {
        for (int table = 0; table <= WHOLE_BYTE_TABLE; table++)
            tables[table][bits] = __builtin_popcount(bits & ((1u << (1 << table)) - 1));
        for (int byte = 0; byte < STATE_TABLES; byte++)
            tables[FIRST_STATE_TABLE + byte][bits] = state_bytes(byte, bits);
    }
    is_filled = true;
    memcpy(thread->unit_tables, tables, sizeof tables);
}

static int mask_bytes(struct x86_activity activity)
{
    return activity.kind == X86_SAVED_STATE ? STATE_TABLES : (activity.lanes + 7) / 8;
}

static int table_for(struct x86_activity activity, int byte)
{
    if (activity.kind == X86_SAVED_STATE)
        return FIRST_STATE_TABLE + byte;
    return activity.lanes < 8 ? __builtin_ctz(activity.lanes) : WHOLE_BYTE_TABLE;
}

static void emit_opmask_to_rcx(struct x86_activity activity)
{
    uint8_t operands = 0xc8 | ZydisRegisterGetId(activity.mask);
    if (activity.lanes <= 16)
        EMIT(&cache.hot, 0xc5, 0xf8, 0x93, operands); /* kmovw */
    else if (activity.lanes == 32)
        EMIT(&cache.hot, 0xc5, 0xfb, 0x93, operands); /* kmovd */
    else
        EMIT(&cache.hot, 0xc4, 0xe1, 0xfb, 0x93, operands); /* kmovq */
}

static void emit_sign_bits_to_rcx(struct x86_activity activity, bool is_vex)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(activity.mask);
    uint8_t number = ZydisRegisterGetId(activity.mask);
    if (is_vex) {
        uint8_t length = class == ZYDIS_REGCLASS_YMM ? 4 : 0, prefix_66 = activity.lane_bytes != 4;
        EMIT(&cache.hot, 0xc4, number < 8 ? 0xe1 : 0xc1, 0x78 | length | prefix_66);
    } else if (class == ZYDIS_REGCLASS_XMM) {
        EMIT(&cache.hot, 0x66, number < 8 ? 0x40 : 0x41, 0x0f);
    } else {
        EMIT(&cache.hot, 0x0f);
    }
    /* pmovmskb, or movmskps or movmskpd */
    EMIT(&cache.hot, activity.lane_bytes == 1 ? 0xd7 : 0x50, 0xc8 | (number & 7));
}

/* Adds the units of the mask in rcx to rax. */
static void emit_table_lookups(struct x86_activity activity)
{
    if (mask_bytes(activity) > 1)
        emit(&cache.hot, OP_STORE, RCX, AT_FIELD(measured));
    for (int byte = 0; byte < mask_bytes(activity); byte++) {
        if (byte == 0)
            EMIT(&cache.hot, 0x0f, 0xb6, 0xc9); /* movzbl %cl, %ecx */
        else
            emit(&cache.hot, OP_LOAD_BYTE, RCX,
                 at_thread(offsetof(struct thread, measured) + byte));
        struct address entry = AT_FIELD(unit_tables);
        entry.displacement += table_for(activity, byte) * sizeof(uint16_t[256]);
        entry.index = RCX;
        entry.scale = sizeof(uint16_t);
        emit(&cache.hot, OP_LOAD_WORD, RCX, entry);
        emit(&cache.hot, OP_LEA, RAX, at_sum(RAX, RCX, 0));
    }
}

void emit_measure_before(const struct instruction *instruction, struct x86_activity activity,
                         uint32_t counter, const struct address *copy)
{
    if (activity.kind == X86_REPEATED) {
        emit(&cache.hot, OP_STORE, RCX, AT_FIELD(measured));
        return;
    }
    emit_spill(&cache.hot);
    if (activity.kind == X86_OPMASK)
        emit_opmask_to_rcx(activity);
    else if (activity.kind == X86_VECTOR_MASK)
        emit_sign_bits_to_rcx(activity,
                              instruction->x86.decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX);
    else
        emit_copy_register(&cache.hot, RCX, RAX);
    if (copy)
        emit(&cache.hot, OP_STORE, RCX, *copy);
    if (activity.kind == X86_OPMASK && mask_bytes(activity) > 1) {
        emit_save_flags(&cache.hot);
        EMIT(&cache.hot, 0xf3, 0x48, 0x0f, 0xb8, 0xc9); /* popcnt %rcx, %rcx */
        emit(&cache.hot, OP_ADD_TO_MEMORY, RCX, at_counter(counter));
        emit_restore_flags(&cache.hot);
    } else {
        emit(&cache.hot, OP_LOAD, RAX, at_counter(counter));
        emit_table_lookups(activity);
        emit(&cache.hot, OP_STORE, RAX, at_counter(counter));
    }
    emit_unspill(&cache.hot);
}

void emit_measure_after(const struct instruction *instruction, struct x86_activity activity,
                        uint32_t counter)
{
    if (activity.kind != X86_REPEATED)
        return;
    struct address difference = at_sum(RAX, RCX, 1);
    difference.is_32_bit = instruction->x86.decoded.address_width == 32;
    emit_spill(&cache.hot);
    emit(&cache.hot, OP_LOAD, RAX, AT_FIELD(measured));
    EMIT(&cache.hot, 0x48, 0xf7, 0xd1); /* not %rcx */
    emit(&cache.hot, OP_LEA, RCX, difference);
    emit_add_to_counter(&cache.hot, counter, RAX, RCX, 0);
    emit_unspill(&cache.hot);
}

static uint64_t saved_sign_bits(const struct fp_state *state, struct x86_activity activity)
{
    enum { HALF = 16 };
    bool is_mmx = ZydisRegisterGetClass(activity.mask) == ZYDIS_REGCLASS_MMX;
    uint64_t bits = 0;
    for (int lane = 0; lane < activity.lanes; lane++) {
        int byte = (lane + 1) * activity.lane_bytes - 1;
        const uint8_t *halves = fp_component(state, is_mmx        ? XSAVE_X87
                                                    : byte < HALF ? XSAVE_SSE
                                                                  : XSAVE_AVX);
        if (halves && halves[ZydisRegisterGetId(activity.mask) * HALF + byte % HALF] & 0x80)
            bits |= UINT64_C(1) << lane;
    }
    return bits;
}

static uint64_t saved_mask(const struct thread *thread, struct x86_activity activity)
{
    if (activity.kind == X86_SAVED_STATE)
        return thread->registers[RAX];
    if (activity.kind == X86_VECTOR_MASK)
        return saved_sign_bits(&thread->fp, activity);
    const uint64_t *masks = (const uint64_t *)fp_component(&thread->fp, XSAVE_OPMASK);
    return masks ? masks[ZydisRegisterGetId(activity.mask)] : 0;
}

uint64_t measure_undone(const struct thread *thread, const uint8_t *instruction_bytes)
{
    struct x86_instruction x86;
    x86_decode(instruction_bytes, ZYDIS_MAX_INSTRUCTION_LENGTH, &x86);
    struct x86_activity activity = x86_activity(&x86);
    return activity.kind == X86_REPEATED ? thread->registers[RCX] : saved_mask(thread, activity);
}

uint64_t measure_correction(const struct thread *thread, const uint8_t *instruction_bytes)
{
    struct x86_instruction x86;
    x86_decode(instruction_bytes, ZYDIS_MAX_INSTRUCTION_LENGTH, &x86);
    struct x86_activity activity = x86_activity(&x86);
    if (activity.kind == X86_REPEATED) {
        uint64_t done = thread->measured - thread->registers[RCX];
        return x86.decoded.address_width == 32 ? (uint32_t)done : done;
    }
    /* What is still in the mask has not been done: all of it, or the rest of a gather. */
    uint64_t mask = saved_mask(thread, activity), undone = 0;
    for (int byte = 0; byte < mask_bytes(activity); byte++)
        undone += thread->unit_tables[table_for(activity, byte)][mask >> 8 * byte & UINT8_MAX];
    return -undone;
}
