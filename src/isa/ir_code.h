/* One LLVM IR instruction, and the bytes that stand for it in a unit description and in a profile.
 * docs/profile-format.md defines the bytes. They are stored for ever, so every number here is
 * Sonde's own and no list may be reordered. Nothing here needs LLVM or allocates.
 *
 * The bytes take the place of machine code: an instruction's address is its block's plus the
 * lengths of those before it. They begin with IR_MARK, as no x86-64 instruction does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/flow.h"

/* X(name, as in LLVM's text, as LLVM's class) */
#define IR_OPCODE_TABLE(X)                                                                         \
    X(UNKNOWN, "unknown", "Unknown")                                                               \
    X(RET, "ret", "Ret")                                                                           \
    X(BR, "br", "Br")                                                                              \
    X(SWITCH, "switch", "Switch")                                                                  \
    X(INDIRECTBR, "indirectbr", "IndirectBr")                                                      \
    X(INVOKE, "invoke", "Invoke")                                                                  \
    X(RESUME, "resume", "Resume")                                                                  \
    X(UNREACHABLE, "unreachable", "Unreachable")                                                   \
    X(CLEANUPRET, "cleanupret", "CleanupRet")                                                      \
    X(CATCHRET, "catchret", "CatchRet")                                                            \
    X(CATCHSWITCH, "catchswitch", "CatchSwitch")                                                   \
    X(CALLBR, "callbr", "CallBr")                                                                  \
    X(FNEG, "fneg", "FNeg")                                                                        \
    X(ADD, "add", "Add")                                                                           \
    X(FADD, "fadd", "FAdd")                                                                        \
    X(SUB, "sub", "Sub")                                                                           \
    X(FSUB, "fsub", "FSub")                                                                        \
    X(MUL, "mul", "Mul")                                                                           \
    X(FMUL, "fmul", "FMul")                                                                        \
    X(UDIV, "udiv", "UDiv")                                                                        \
    X(SDIV, "sdiv", "SDiv")                                                                        \
    X(FDIV, "fdiv", "FDiv")                                                                        \
    X(UREM, "urem", "URem")                                                                        \
    X(SREM, "srem", "SRem")                                                                        \
    X(FREM, "frem", "FRem")                                                                        \
    X(SHL, "shl", "Shl")                                                                           \
    X(LSHR, "lshr", "LShr")                                                                        \
    X(ASHR, "ashr", "AShr")                                                                        \
    X(AND, "and", "And")                                                                           \
    X(OR, "or", "Or")                                                                              \
    X(XOR, "xor", "Xor")                                                                           \
    X(ALLOCA, "alloca", "Alloca")                                                                  \
    X(LOAD, "load", "Load")                                                                        \
    X(STORE, "store", "Store")                                                                     \
    X(GETELEMENTPTR, "getelementptr", "GetElementPtr")                                             \
    X(FENCE, "fence", "Fence")                                                                     \
    X(CMPXCHG, "cmpxchg", "AtomicCmpXchg")                                                         \
    X(ATOMICRMW, "atomicrmw", "AtomicRMW")                                                         \
    X(TRUNC, "trunc", "Trunc")                                                                     \
    X(ZEXT, "zext", "ZExt")                                                                        \
    X(SEXT, "sext", "SExt")                                                                        \
    X(FPTOUI, "fptoui", "FPToUI")                                                                  \
    X(FPTOSI, "fptosi", "FPToSI")                                                                  \
    X(UITOFP, "uitofp", "UIToFP")                                                                  \
    X(SITOFP, "sitofp", "SIToFP")                                                                  \
    X(FPTRUNC, "fptrunc", "FPTrunc")                                                               \
    X(FPEXT, "fpext", "FPExt")                                                                     \
    X(PTRTOINT, "ptrtoint", "PtrToInt")                                                            \
    X(INTTOPTR, "inttoptr", "IntToPtr")                                                            \
    X(BITCAST, "bitcast", "BitCast")                                                               \
    X(ADDRSPACECAST, "addrspacecast", "AddrSpaceCast")                                             \
    X(CLEANUPPAD, "cleanuppad", "CleanupPad")                                                      \
    X(CATCHPAD, "catchpad", "CatchPad")                                                            \
    X(ICMP, "icmp", "ICmp")                                                                        \
    X(FCMP, "fcmp", "FCmp")                                                                        \
    X(PHI, "phi", "PHI")                                                                           \
    X(CALL, "call", "Call")                                                                        \
    X(SELECT, "select", "Select")                                                                  \
    X(VA_ARG, "va_arg", "VAArg")                                                                   \
    X(EXTRACTELEMENT, "extractelement", "ExtractElement")                                          \
    X(INSERTELEMENT, "insertelement", "InsertElement")                                             \
    X(SHUFFLEVECTOR, "shufflevector", "ShuffleVector")                                             \
    X(EXTRACTVALUE, "extractvalue", "ExtractValue")                                                \
    X(INSERTVALUE, "insertvalue", "InsertValue")                                                   \
    X(LANDINGPAD, "landingpad", "LandingPad")                                                      \
    X(FREEZE, "freeze", "Freeze")                                                                  \
    X(PTRTOADDR, "ptrtoaddr", "PtrToAddr")

#define AS_OPCODE(name, text, class_name) IR_##name,
enum ir_opcode { IR_OPCODE_TABLE(AS_OPCODE) IR_OPCODE_COUNT };
#undef AS_OPCODE

enum ir_type_kind {
    IR_TYPE_VOID, /* also labels, tokens and metadata */
    IR_TYPE_INTEGER,
    IR_TYPE_FLOAT, /* of 16, 32, 64, 80 or 128 bits */
    IR_TYPE_BFLOAT,
    IR_TYPE_POINTER,
    IR_TYPE_OTHER, /* structures, arrays and targets' own types; `bits` is 8 x the store size */
};

struct ir_type {
    uint8_t kind;     /* of a lane */
    bool is_scalable; /* it has vscale x `lanes` lanes */
    /* A call that returns a structure of n equal vectors has their type, and n here. Else 0. */
    uint8_t members;
    uint32_t lanes; /* 0 unless it is a vector */
    uint32_t bits;  /* of a lane */
};

/* An operand's source is the opcode that made it, or one of these. */
enum {
    IR_FROM_ARGUMENT = 254,
    IR_FROM_CONSTANT = 255, /* also globals, functions, labels and metadata */
};

struct ir_operand {
    struct ir_type type;
    uint8_t source;
    /* Of a scalar constant: an integer of up to 64 bits, zero-extended, or a floating-point value
     * as the bits of a double. Only those of intrinsics are stored; others come back as 0. */
    uint64_t value;
};

enum ir_flag {
    IR_STARTS_BLOCK = 1 << 0, /* the first of one of LLVM's basic blocks */
    /* An unconditional br whose target another block also reaches by an unconditional br. */
    IR_MANDATORY = 1 << 1,
    IR_CALLEE_IS_HERE = 1 << 2, /* the callee is defined and instrumented in the same unit */
    /* One of these two is needed if ir_plan() asks for a measure. */
    IR_UNITS_MEASURED = 1 << 3, /* the profile has sums of kind PROFILE_UNITS */
    IR_UNITS_FIXED = 1 << 4,    /* each execution has `fixed_units`, as with a constant length */
    IR_REASSOCIATES = 1 << 5,   /* the fast-math flag `reassoc`; it matters only on calls */
    IR_INLINE_ASM = 1 << 6,
    IR_ATOMIC = 1 << 7, /* of a load or store */
    /* Arithmetic in a vector loop whose last iteration is padded. */
    IR_UNDER_LANE_MASK = 1 << 8, /* its units are the lanes that are no padding */
    IR_COUNTS_PADDING = 1 << 9,  /* these could not be told */
    IR_ALL_FLAGS = (1 << 10) - 1,
};

enum {
    IR_MARK = 0xd6,
    IR_MAX_OPERANDS = 8,
    IR_MAX_FIXED_UNITS = 1 << 16, /* more must be measured */
    IR_TEXT_SIZE = 128,
};

/* Start from zeros. `llvm.dbg.*` and `llvm.lifetime.*` are not instructions: leave them out. */
struct ir_instruction {
    uint8_t opcode;
    uint32_t flags;
    struct ir_type type; /* of the result */
    uint32_t fixed_units;

    /* All of LLVM's operands in LLVM's order, through ir_add_operand(). So a call's callee is last,
     * and a br has one operand, or its condition and two more. */
    uint32_t operand_count;
    struct ir_operand operands[IR_MAX_OPERANDS];
    /* What counting needs of the operands that do not fit. Bits are those of numbers only. */
    struct {
        uint32_t variables;
        uint64_t variable_bits, constant_bits;
    } rest;

    /* Not terminated. For a call, invoke or callbr: the callee's symbol ("llvm.fma.v4f64", "puts"),
     * nothing if it is indirect, or "asm" for inline assembly unless its text is blank. For
     * atomicrmw: the operation as LLVM prints it ("fadd"). For a compare, the predicate or nothing.
     */
    const char *name;
    uint32_t name_length;
};

void ir_add_operand(struct ir_instruction *instruction, struct ir_operand operand);

/* The most bytes that ir_encode() writes. */
size_t ir_encoded_limit(const struct ir_instruction *instruction);
/* Returns how many bytes it wrote. */
size_t ir_encode(const struct ir_instruction *instruction, uint8_t *bytes);
/* Returns the instruction's length, or 0 if the bytes are none. `name` points into them. */
size_t ir_decode(const uint8_t *bytes, size_t size, struct ir_instruction *instruction);

static inline bool ir_is_marked(const uint8_t *bytes, size_t size)
{
    return size > 0 && bytes[0] == IR_MARK;
}

/* An intrinsic or inline assembly is FLOW_NEXT, an invoke is a call, and a switch, resume or callbr
 * is an indirect jump. A conditional br is *taken* when its condition is false. */
enum isa_flow ir_flow(const struct ir_instruction *instruction);

static inline bool ir_is_terminator(enum ir_opcode opcode)
{
    return opcode >= IR_RET && opcode <= IR_CALLBR;
}

static inline bool ir_is_call(enum ir_opcode opcode)
{
    return opcode == IR_CALL || opcode == IR_INVOKE || opcode == IR_CALLBR;
}

bool ir_is_intrinsic(const struct ir_instruction *instruction);

static inline bool ir_type_is_fp(struct ir_type type)
{
    return type.kind == IR_TYPE_FLOAT || type.kind == IR_TYPE_BFLOAT;
}

/* 1 for a scalar; the least number for a scalable vector. */
static inline uint32_t ir_type_lanes(struct ir_type type)
{
    return type.lanes ? type.lanes : 1;
}

/* The bits of a number or a vector of numbers; 0 for pointers and aggregates. */
uint64_t ir_type_number_bits(struct ir_type type);

/* "getelementptr", and "GetElementPtr". */
const char *ir_opcode_name(enum ir_opcode opcode);
const char *ir_opcode_class_name(enum ir_opcode opcode);

/* Much as LLVM prints it, with each operand's source in place of its name. Long text is cut. */
void ir_format(const struct ir_instruction *instruction, char text[IR_TEXT_SIZE]);
void ir_format_type(struct ir_type type, char text[IR_TEXT_SIZE]);
