/* What both the instrumenter and the counters must know about an IR instruction: what has to be
 * measured while it runs, and which memory it touches. Intrinsics are known here, by name, so the
 * instrumenter needs no list of its own. Operands are given by their index. */
#pragma once

#include "isa/ir_code.h"

enum { IR_NO_OPERAND = -1 };

/* What an execution adds to the instruction's sum of "units". */
enum ir_measure {
    IR_MEASURE_NOTHING,
    IR_MEASURE_LANES,  /* its active lanes */
    IR_MEASURE_LENGTH, /* the operand `length`: the bytes of a memset or memcpy */
};

enum ir_mask_form {
    IR_MASK_NONE,
    IR_MASK_BOOLEANS, /* a vector of i1 */
    IR_MASK_BITS,     /* an integer: lane n has bit n */
    IR_MASK_SIGNS,    /* a vector of integers or floating-point values: each one's top bit */
};

enum ir_access_form {
    IR_ACCESS_NONE,
    IR_ACCESS_WHOLE,   /* `bytes` at the address; vscale times as many if `is_scalable` */
    IR_ACCESS_MASKED,  /* one access: active lane n has `bytes` at address + n x `bytes` */
    IR_ACCESS_PACKED,  /* one access of `bytes` x the active lanes, at the address */
    IR_ACCESS_GATHER,  /* an access of `bytes` for each active lane, at address + index x scale */
    IR_ACCESS_STRIDED, /* the same, with lane n at address + n x index */
    IR_ACCESS_RANGE,   /* one access of `length` bytes at each of the two addresses */
};

struct ir_plan {
    enum ir_measure measure;

    /* A lane is active if it is among the first `lanes` (times vscale if `is_scalable`), its mask
     * is set, and it is below the operand `length`. The mask may have more lanes. */
    uint32_t lanes;
    bool is_scalable;
    enum ir_mask_form mask_form;
    int mask, length;
    bool is_plain_work; /* operations on lanes, with no mask, length or access of their own */

    enum ir_access_form access;
    int load_address, store_address; /* a read-modify-write has both, and they are the same */
    uint32_t bytes;
    /* Of a gather. The address and the index may each be a scalar or a vector, whose spare lanes
     * are ignored, and the address may be integers. There may be no index. */
    int index;
    uint32_t scale;
    bool index_is_unsigned;
};

/* For any instruction whose opcode, type, operands and name are filled in. */
struct ir_plan ir_plan(const struct ir_instruction *instruction);
