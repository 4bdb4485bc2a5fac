/* Where the loads and stores of an x86-64 instruction go. They are the ones that facts.h counts.
 * The engine compiles x86_sites.c into itself, as it does x86_shape.c. */
#pragma once

#include "isa/x86_shape.h"

enum x86_site_form {
    X86_SITE_PLAIN,
    X86_SITE_MASKED,      /* only the active lanes; see x86_activity() */
    X86_SITE_PACKED,      /* as many lanes, from the first, as are active */
    X86_SITE_GATHER,      /* or scatter: `index` is a vector, and `bytes` one lane's */
    X86_SITE_REPEATED,    /* the first element of a rep */
    X86_SITE_SAVED_STATE, /* an xsave area */
    X86_SITE_BIT_STRING,  /* moved by the whole words in the signed bit number `bit` */
    X86_SITE_TABLE,       /* xlat: the index is al, unsigned */
    X86_SITE_LINE,        /* clzero: the line that holds the address */
    X86_SITE_ROWS,        /* of a tile: the scaled index is the distance between them */
};

/* The address is base + index * scale + displacement, with the registers as they are before the
 * instruction; rip is that of the next. */
struct x86_site {
    enum x86_site_form form;
    ZydisRegister base, index, bit;
    int64_t displacement;
    uint16_t bytes;
    uint8_t scale, index_bytes; /* the latter of a gather */
    bool is_32_bit, uses_fs;    /* the sum is cut to 32 bits; then the base of %fs is added */
    bool is_store, is_non_temporal, is_on_stack;
};

/* A tile's shape is set at run time and is not measured, so tiles count as full. */
enum { X86_TILE_ROWS = 16, X86_TILE_ROW_BITS = 512 };

enum { X86_MAX_SITES = 64 }; /* enter has the most */

/* Fills in the loads and then the stores, and returns how many. */
size_t x86_sites(const struct x86_instruction *instruction, struct x86_site sites[X86_MAX_SITES]);

/* The site's SHAPE_ flags (stream/trace.h) that do not depend on a mask. */
uint32_t x86_shape_flags(const struct x86_site *site);

/* False for lea, NOPs, prefetches and the like. */
bool x86_accesses_memory(const ZydisDecodedInstruction *decoded,
                         const ZydisDecodedOperand *operand);
/* Only a general-purpose instruction modifies memory in place. */
bool x86_loads_from(const struct x86_instruction *instruction, const ZydisDecodedOperand *memory);
/* Whether a masked load reads only its active lanes. */
bool x86_loads_by_lane(const ZydisDecodedInstruction *decoded);
