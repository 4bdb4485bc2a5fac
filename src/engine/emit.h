/* Encodes the few instructions that the engine adds to the guest's. None changes the flags unless
 * it says so. */
#pragma once

#include <string.h>

#include "engine/cache.h"
#include "engine/thread.h"

/* Opcodes with a register and a memory operand. Two-byte ones have their 0x0f in the high byte. */
enum opcode {
    OP_ADD_TO_MEMORY = 0x01, /* sets the flags */
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LEA = 0x8d,
    OP_STORE_CONSTANT = 0xc7, /* 32 bits follow, and are extended */
    OP_PREFETCH = 0x0f0d,     /* for writing, with 1 in place of a register */
    OP_LOAD_BYTE = 0x0fb6,    /* movzx */
    OP_LOAD_WORD = 0x0fb7,
};

enum { PREFIX_FS = 0x64, PREFIX_GS = 0x65, PREFIX_ADDRESS_SIZE = 0x67 };
enum { ALWAYS = -1, IF_NOT_EQUAL = 5 }; /* other conditions are the low bits of a jcc opcode */
enum { OP_LOOP = 0xe2, OP_JRCXZ = 0xe3, OP_SHORT_JUMP = 0xeb, SHORT_JUMP_BYTES = 2 };
enum { JUMP_BYTES = 5, THREAD_ACCESS_BYTES = 9, CACHE_LINE = 64 };

struct address {
    uint8_t segment; /* a prefix, or 0 */
    bool is_32_bit;
    int base, index; /* either may be NO_REGISTER */
    uint8_t scale;
    int32_t displacement;
};

static inline struct address at_sum(int base, int index, int32_t displacement)
{
    return (struct address){.base = base, .index = index, .scale = 1, .displacement = displacement};
}

static inline struct address at_register(int base, int32_t displacement)
{
    return at_sum(base, NO_REGISTER, displacement);
}

static inline struct address at_thread(size_t offset)
{
    struct address address = at_register(NO_REGISTER, offset);
    address.segment = PREFIX_GS;
    return address;
}

static inline struct address at_counter(uint32_t counter)
{
    return at_thread(SLOT_COUNTERS + counter * sizeof(uint64_t));
}

#define AT_FIELD(field) at_thread(offsetof(struct thread, field))

#define EMIT(area, ...)                                                                            \
    emit_bytes(area, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void emit_bytes(struct area *area, const void *bytes, size_t count)
{
    area->at = mempcpy(area->at, bytes, count);
}

void emit_nops(struct area *area, size_t bytes);
void emit_u32(struct area *area, uint32_t value);
/* The displacement to `target` of an instruction that ends with it. */
void emit_relative(struct area *area, const void *target);

/* With a 64-bit register operand. */
void emit(struct area *area, enum opcode opcode, int reg, struct address address);
void emit_constant(struct area *area, int reg, uint64_t value);
void emit_copy_register(struct area *area, int to, int from);
/* With an operand relative to rip. The whole cache is within reach. */
bool emit_reaches(const struct area *area, const void *target);
void emit_relative_operand(struct area *area, enum opcode opcode, int reg, const void *target);
void emit_store_u32(struct area *area, struct address address, uint32_t value);
/* Of a whole ymm or zmm register, to a base register plus a displacement. */
void emit_store_vector(struct area *area, int number, bool is_zmm, struct address address);
void emit_low_byte_of_rax(struct area *area, int to);
void emit_read_fs_base(struct area *area, int to);
void emit_push(struct area *area, uint64_t value);

/* Sets the flags. `bytes` is 1, 2 or 4. */
void emit_compare(struct area *area, struct address address, const uint8_t *expected, int bytes);
/* These two set the flags. */
void emit_subtract_constant(struct area *area, struct address address, int32_t value);
void emit_test_constant(struct area *area, int reg, int32_t value);
/* Sets all arithmetic flags but carry. */
void emit_increment(struct area *area, struct address address);
/* Adds a constant and a register (or NO_REGISTER) to a counter, by way of `scratch`. */
void emit_add_to_counter(struct area *area, uint32_t counter, int scratch, int reg, int constant);

/* rax and rcx are what annotations work with; these save and restore them. */
void emit_spill(struct area *area);
void emit_unspill(struct area *area);
/* These keep the arithmetic flags in ax. They need `cpu.has_lahf`. */
void emit_save_flags(struct area *area);
void emit_restore_flags(struct area *area);

void emit_jump(struct area *area, int condition, const void *target);
void emit_jump_through(struct area *area, struct address address);

/* A jump that emit_retarget() can change while other threads run it. Returns its address. */
uint8_t *emit_patchable_jump(struct area *area, int condition, const void *target);
void emit_retarget(uint8_t *jump, const void *target);
