/* Finds the addresses in a loop of one block that move by a constant stride. For those it is enough
 * to record the registers at entry and the count, however long the loop runs. */
#pragma once

#include "engine/scan.h"
#include "stream/rings.h"

/* Until the registers have their words, a term's `word` is its register plus one. */
struct affine_loop {
    struct part parts[BLOCK_MAX_PARTS];
    struct term terms[BLOCK_MAX_TERMS];
    size_t part_count, term_count;
    uint64_t listed; /* a bit for each part that is not affine */
};

/* False if the loop has accesses that are not plain, or too many. */
bool affine_analyse(const struct instruction *block, size_t count, struct affine_loop *loop);

/* A bit for each general register that the instruction may change. */
uint16_t affine_written_registers(const struct x86_instruction *x86);
