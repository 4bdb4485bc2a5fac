/* What a floating-point instruction should count, reasoned from the spelling of its mnemonic and
 * from its encoding. Shares no table with src/isa and reads none of Zydis's operand data. */
#pragma once

#include "opcode_space.h"

struct prediction {
    unsigned lanes;
    unsigned flops, fp_other; /* with every lane active */
    enum counter precision, width;
    unsigned bytes;   /* loaded or stored, with every lane active */
    bool is_store;    /* as opposed to a load */
    bool is_whole;    /* a mask does not reduce the bytes */
    bool is_per_lane; /* each lane is an access */
};

bool is_spelled_as_fp(const char *name);
/* Zydis names these, but no x86-64 processor runs them. */
bool is_knights_corner_only(const char *name);
/* False if the oracle does not know the mnemonic. */
bool predict(const struct form *form, struct prediction *prediction);
