/* Decodes AArch64 instructions, NEON, SVE and SME included, from tables (a64_tables.h). */
#pragma once

#include "isa/flow.h"

#include <stdbool.h>
#include <stdint.h>

enum { A64_LENGTH = 4, A64_MAX_REGISTERS = 12, A64_TEXT_SIZE = 128 };

/* A register stands for all its views: w0 for x0, and b0 to q0 and z0 for v0. */
enum a64_register {
    A64_X0,
    A64_SP = 31,
    A64_V0,
    A64_P0 = A64_V0 + 32,
    A64_NZCV = A64_P0 + 16,
    A64_FFR,
    A64_ZA, /* all the matrix state */
    A64_REGISTERS,
    A64_NO_REGISTER = 0xff, /* also the zero register */
};

struct a64_registers {
    uint8_t count, items[A64_MAX_REGISTERS];
};

/* A number of bytes that may depend on the length of an SVE vector. */
struct a64_amount {
    int64_t bytes;
    int32_t predicates; /* and this many times the length of a predicate: an eighth of a vector */
};

enum a64_indexing { A64_OFFSET, A64_PRE_INDEXED, A64_POST_INDEXED };

/* The address is base + (index << shift) + offset. */
struct a64_access {
    bool loads, stores; /* a prefetch does neither, but has a base */
    bool scattered;     /* each lane has its own address */
    uint8_t base;       /* none for a literal */
    uint8_t index, shift;
    struct a64_amount offset, size;
    enum a64_indexing indexing;
    /* What indexing adds to the base: */
    uint8_t step_register;
    int64_t step;
};

/* base + index * scale + addend */
struct a64_sum {
    uint8_t base, index;
    int64_t scale;
    struct a64_amount addend;
};

struct a64_instruction {
    uint32_t word;
    const char *opcode; /* LLVM's name, such as "FADDv2f64" */
    /* Neither has the registers of the address, unless they are also data. */
    struct a64_registers reads, writes;
    uint8_t accumulator; /* the addend of a multiply-add or the like; among `reads` */
    struct a64_access access;
    enum isa_flow flow;
    int64_t target; /* of a direct branch or call, from the instruction's own address */
    const struct a64_form *form;
};

/* False if the word is no instruction. */
bool a64_decode(uint32_t word, struct a64_instruction *instruction);
/*
 * True if the integer result, which is the first of `writes`, is a sum when overflow and extension
 * are ignored: a copy, a constant, an addition, a subtraction or a shift left.
 */
bool a64_result_sum(const struct a64_instruction *instruction, struct a64_sum *sum);
/* In the syntax of GNU as. A target is shown as an address, given the instruction's own. */
void a64_format(const struct a64_instruction *instruction, uint64_t address,
                char text[A64_TEXT_SIZE]);
/* "x0", "v31", "nzcv". */
const char *a64_register_name(enum a64_register number);
