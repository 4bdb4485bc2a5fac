/* What the intrinsics and the C library's mathematical functions do, by name. */
#pragma once

#include "isa/ir_code.h"
#include "isa/terms.h"

/* Where the lanes and their width come from. */
enum ir_subject {
    SUBJECT_RESULT,
    SUBJECT_OPERAND,    /* the first that is not a mask */
    SUBJECT_SECOND,     /* operand */
    SUBJECT_CONVERSION, /* the fewest lanes and the widest lane among the result and operands */
    SUBJECT_REDUCED,    /* the first vector operand that is not a mask; it needs one step less */
    SUBJECT_FOLDED,     /* the same, after a start value */
    SUBJECT_DOT,        /* x86's dpps and dppd */
};

enum ir_memory {
    MEMORY_NONE,
    MEMORY_SET,
    MEMORY_COPY,
    MEMORY_VECTORS,    /* one or several whole vectors, under a mask if there is one */
    MEMORY_ELEMENTS,   /* one lane of each of several vectors */
    MEMORY_PACKED,     /* expand and compress */
    MEMORY_POINTERS,   /* a gather or scatter through a vector of pointers */
    MEMORY_STRIDED,    /* the stride follows the address */
    MEMORY_X86_MASKED, /* by the sign bits of operand 1 */
    MEMORY_X86_GATHER, /* a base, indices, a mask and a scale; also scatters */
    MEMORY_SVE_GATHER, /* a predicate, a base and offsets; also scatters */
    MEMORY_RELATIVE,   /* 32 bits at an offset from operand 0 */
    MEMORY_ATOMIC,     /* reads and writes an integer at operand 0 */
};

enum ir_trait {
    TRAIT_UNARY = 1 << 0,
    TRAIT_SIGN = 1 << 1,   /* changes only the sign of a floating-point value */
    TRAIT_STORES = 1 << 2, /* rather than loads */
    TRAIT_HALF = 1 << 3,   /* the precision, where the result's type does not tell it */
    TRAIT_BFLOAT16 = 1 << 4,
    TRAIT_BLOCKS = 1 << 5, /* works on 128 bits at a time, whatever its type says */

    /* These follow from other parts of the name. */
    TRAIT_ONE_LANE = 1 << 6,  /* x86's scalar forms, which take vectors all the same */
    TRAIT_X86_MASK = 1 << 7,  /* a mask follows the vector operands */
    TRAIT_PREDICATE = 1 << 8, /* its first vector of i1, if any, is a mask */
    TRAIT_VP = 1 << 9,        /* it ends in a mask and a number of lanes */
    TRAIT_SCALED = 1 << 10,   /* offsets count elements */
    TRAIT_UNSIGNED = 1 << 11, /* offsets are */
};

struct ir_rule {
    enum work_kind kind;
    unsigned per_lane;
    enum ir_subject subject;
    enum ir_memory memory;
    unsigned traits;
};

/* For a call or invoke of a name. False if it is not known. */
bool ir_rule_find(const struct ir_instruction *call, struct ir_rule *rule);
