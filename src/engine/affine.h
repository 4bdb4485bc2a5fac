/* Finds out whether every address in a loop of one block moves by a constant stride. Such a loop
 * records only its registers at entry and its count, however long it runs. */
#pragma once

#include "engine/scan.h"
#include "stream/rings.h"

/* Until the registers have their words, a term's `word` is its register plus one. */
struct affine_loop {
    struct part parts[BLOCK_MAX_PARTS];
    struct term terms[BLOCK_MAX_TERMS];
    size_t part_count, term_count;
};

bool affine_analyse(const struct instruction *block, size_t count, struct affine_loop *loop);

/* A bit for each general register that the instruction may change. */
uint16_t affine_written_registers(const struct x86_instruction *x86);
