/* The two things that both the engine and the counters must know about an x86-64 instruction:
 * where control goes, and what has to be measured while it runs. The engine compiles x86_shape.c
 * into itself, so that file calls nothing but Zydis and allocates nothing. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/flow.h"

struct x86_instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* ZYDIS_STATUS_NO_MORE_DATA means that the instruction goes on past `size`. */
ZyanStatus x86_decode(const uint8_t *bytes, size_t size, struct x86_instruction *instruction);

enum isa_flow x86_flow(const struct x86_instruction *instruction);

/* Just the length and the flow, several times faster. False if there is no instruction. */
bool x86_outline(const uint8_t *bytes, size_t size, uint8_t *length, enum isa_flow *flow);

/* Most instructions do the same work every time. For the others the engine keeps a sum of
 * "units" over all executions, and the counters are linear in executions and units. */
enum x86_activity_kind {
    X86_FIXED,
    X86_REPEATED,    /* rep string: a unit is an element that it handled */
    X86_OPMASK,      /* a unit is a set bit among the low `lanes` bits of the k register `mask` */
    X86_VECTOR_MASK, /* a unit is a set sign bit among the low `lanes` lanes of `mask` */
    X86_SAVED_STATE, /* xsave, xrstor and kin: a unit is a byte; 576 plus the size of each
                        enabled component above SSE that eax asks for */
};

struct x86_activity {
    enum x86_activity_kind kind;
    ZydisRegister mask; /* k1-k7, or an mm, xmm or ymm register */
    uint8_t lanes;      /* 1 to 64 */
    uint8_t lane_bytes; /* of a vector mask: 1, 4 or 8 */
    bool clears_mask;   /* gathers and scatters clear a lane's bit when the lane is done */
};

struct x86_activity x86_activity(const struct x86_instruction *instruction);
