/* Which bits of a signature stand for a piece of code. */
#pragma once

#include "analysis/phases/detector.h"
#include "base/intern.h"

enum { BITS_AT_ONCE = 4 };

/* A block's part of `bits`, whose length is a multiple of BITS_AT_ONCE; 0 until it is known. */
struct bit_list {
    uint32_t first, count;
};

struct code_bits {
    const struct analysis_context *context;
    struct intern pages;
    TABLE(struct bit_list) of_blocks;
    TABLE(uint32_t) of_sites; /* the bit plus 1; 0 until it is known */
    TABLE(uint32_t) bits;
    size_t bit_count;
};

bool code_bits_grow(struct code_bits *map, const struct trace_sizes *sizes);
void code_bits_free(struct code_bits *map);

/* These return false if memory ran out. Code must be given in the order in which it first ran. */
bool code_bits_set_instruction(struct code_bits *map, uint32_t instruction, uint64_t *signature);
bool code_bits_set_blocks(struct code_bits *map, const uint32_t *blocks, size_t count,
                          uint64_t *signature);
bool code_bits_set_sites(struct code_bits *map, const uint32_t *sites, size_t count,
                         uint64_t *signature);
