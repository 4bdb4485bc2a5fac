/* The live small blocks of the heap, by their addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/budget.h"

struct small_block {
    uint64_t address;
    uint32_t bytes;
    uint32_t object; /* 0 in a free slot */
};

/* Set `budget`; the rest starts as zeros. */
struct small_blocks {
    struct budget *budget;
    struct small_block *slots;
    size_t count, capacity;
};

/* These results last until the next change. The first is NULL if there is no such block. The second
 * is the block, or else a new slot with `object` still 0; NULL if memory ran out. */
struct small_block *small_blocks_find(const struct small_blocks *blocks, uint64_t address);
struct small_block *small_blocks_place(struct small_blocks *blocks, uint64_t address);

void small_blocks_remove(struct small_blocks *blocks, struct small_block *block);
void small_blocks_free(struct small_blocks *blocks);
