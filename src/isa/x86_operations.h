/* What each floating-point, vector and mask mnemonic does to one lane. Zydis's own element types
 * are not used for this: it gives paddb 32-bit lanes and roundsd an integer source. */
#pragma once

#include "isa/terms.h"
#include "isa/x86_shape.h"

enum x86_trait {
    X86_SCALAR = 1 << 0,       /* one lane, whatever the register's size */
    X86_UNARY = 1 << 1,        /* each operation has one input, not two */
    X86_SHIFT = 1 << 2,        /* an immediate takes the place of the second input */
    X86_FLOAT_MEMORY = 1 << 3, /* a memory operand holds floating-point values */
    X86_CONVERSION = 1 << 4,   /* lanes may change width; `lane_bits` is the wider */
    X86_LOW_HALF = 1 << 5,     /* uses 64 bits of an xmm register */
    X86_HALF_PAIRS = 1 << 6,   /* a lane is a complex number of half precision */
    X86_BFLOAT16_PAIRS = 1 << 7,
    X86_TILE = 1 << 8,
};

struct x86_operation {
    uint8_t kind;      /* an enum work_kind; WORK_NONE for moves and shuffles */
    uint8_t lane_bits; /* 0 if the mnemonic is not listed */
    uint8_t per_lane;  /* operations */
    uint16_t traits;
};

/* General-purpose instructions and most integer shuffles are not listed. */
struct x86_operation x86_operation(const struct x86_instruction *instruction);
