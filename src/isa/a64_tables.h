/*
 * The layout of a64.forms, which tools/a64 learns from LLVM's disassembler.
 *
 * A form is one opcode: the bits that it fixes, and fields made of the other bits. A field's value
 * is its bits, closed up. An operand is a field whose value selects registers. A piece is a field
 * whose value selects or spells a part of the text. A word belongs to the first form whose fixed
 * bits it has and none of whose fields holds a reserved value.
 */
#pragma once

#include "isa/a64.h"

enum {
    A64_BUCKET_SHIFT = 21, /* forms are listed by the bits of a word from here up */
    A64_BUCKETS = 1 << (32 - A64_BUCKET_SHIFT),
    A64_RESERVED = 0xffff, /* in the table of a field */
};

enum a64_role {
    A64_READ,
    A64_WRITTEN,
    A64_ACCUMULATOR,
    A64_BASE,
    A64_INDEX,
    A64_STEP,
};

enum a64_spelling {
    A64_LISTED, /* the table has offsets of strings */
    A64_UNSIGNED,
    A64_SIGNED,
    A64_TARGET,      /* signed, in instructions */
    A64_BYTE_TARGET, /* of adr */
    A64_PAGE_TARGET, /* of adrp */
    A64_BITMASK_32,
    A64_BITMASK_64,
    A64_SYSTEM_REGISTER,
};

struct a64_field {
    uint32_t mask;
    uint32_t table; /* in `entries` */
    uint16_t kind;  /* an operand's a64_role, a piece's a64_spelling */
    uint16_t scale; /* of a number */
};

/* An entry of an operand's table: `count` registers, `stride` apart, that wrap round their file. */
enum { A64_COUNT_SHIFT = 7, A64_STRIDE_SHIFT = 11 };

enum a64_trait {
    A64_LOADS = 1 << 0,
    A64_STORES = 1 << 1,
    A64_SCATTERED = 1 << 2,
    A64_SCALABLE = 1 << 3, /* `size` counts the lengths of a predicate, not bytes */
};

struct a64_form {
    uint32_t mask, value;
    uint32_t opcode;           /* in `strings` */
    uint32_t operands, pieces; /* in `entries`: lists of fields */
    uint16_t number;           /* the field of the offset, step or target; field 0 is always 0 */
    uint8_t operand_count, piece_count;
    uint8_t flow, traits, indexing;
    uint8_t size, shift;
    uint8_t offset_unit; /* in lengths of a predicate; 0 if the offset is in bytes */
    uint8_t unused[2];
};

/* The file starts with this. The first four are offsets from its start. */
struct a64_tables {
    uint32_t forms, fields, entries, strings;
    uint32_t form_count;
    uint32_t buckets[A64_BUCKETS + 1]; /* in `entries`: lists of forms */
};

const struct a64_tables *a64_built_in(void);

#define A64_PART(type, part) ((const type *)((const char *)a64_built_in() + a64_built_in()->part))

/* The bits of `word` that `mask` selects, closed up. */
static inline uint32_t a64_gather(uint32_t word, uint32_t mask)
{
    uint32_t value = 0;
    for (uint32_t place = 1; mask; mask &= mask - 1, place <<= 1)
        value |= word & mask & -mask ? place : 0;
    return value;
}

static inline uint32_t a64_bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static inline int64_t a64_signed(uint32_t value, unsigned width)
{
    int64_t sign = (int64_t)1 << (width - 1);
    return (value ^ sign) - sign;
}

/* The value of a piece that is a number, a target or a bitmask. A reserved bitmask is 0. */
int64_t a64_number(const struct a64_field *piece, uint32_t word);
/* As a64_format, but without aliases. */
void a64_spell(const struct a64_instruction *instruction, uint64_t address,
               char text[A64_TEXT_SIZE]);
