/* A walk over the x86-64 opcode space: legacy, x87, 3DNow!, VEX, XOP and EVEX, at every vector
 * length and W, on registers and memory, masked and not, with broadcast and embedded rounding. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "isa/facts.h"

/* A valid instruction, with the fields that the walk put into it. Every immediate is 0xff. */
struct form {
    uint8_t bytes[16];
    struct facts facts;
    const char *name;
    unsigned vector_bits; /* 0 in the legacy encodings */
    uint8_t prefix, opcode, modrm;
    bool is_wide, has_memory, is_masked, is_broadcast;
};

void walk_opcode_space(void (*visit)(const struct form *form));
