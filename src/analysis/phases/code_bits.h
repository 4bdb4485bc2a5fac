/* Which bits of a signature stand for a piece of code. */
#pragma once

#include "analysis/phases/detector.h"
#include "base/intern.h"

/* Up to the usual size, each block keeps a whole signature, which is added without a branch. */
enum { MASK_BITS = 10, MASK_WORDS = (1 << MASK_BITS) / 64 };

struct block_mask {
    uint64_t words[MASK_WORDS];
};

struct code_bits {
    const struct analysis_context *context;
    struct intern pages;
    TABLE(uint32_t) of_instructions; /* the bit plus 1; 0 until it is known */
    TABLE(struct block_mask) masks;
    TABLE(bool) has_mask;
};

bool code_bits_grow(struct code_bits *map, const struct trace_sizes *sizes);
void code_bits_free(struct code_bits *map);

/* These return false if memory ran out. Code must be given in the order in which it first ran. */
bool code_bits_set_instruction(struct code_bits *map, uint32_t instruction, uint64_t *signature);
bool code_bits_set_blocks(struct code_bits *map, const uint32_t *blocks, size_t count,
                          uint64_t *signature);
bool code_bits_set_sites(struct code_bits *map, const uint32_t *sites, size_t count,
                         uint64_t *signature);
