/* Turns the engine's blocks, which overlap and stop at arbitrary places, into basic blocks that do
 * not. See block_map.c for how. */
#pragma once

#include "analysis/counts.h"
#include "isa/flow.h"

enum { CODE_NONE = -1 };

/* One version of the instruction at a place. */
struct code_instruction {
    int32_t spot, next_spot; /* its place, and the one after it */
    int32_t block, index;    /* its basic block and position there, once they are formed */
    const uint8_t *bytes;
    uint32_t length;
    uint8_t flow;               /* enum isa_flow */
    const struct place *target; /* of a direct branch, jump or call */
};

/* A place where an instruction starts or ends. */
struct code_spot {
    int32_t instruction; /* the latest version that starts here, or CODE_NONE */
    int32_t previous;    /* an instruction that ends here, or CODE_NONE */
    int64_t balance;
    bool starts_block;
};

struct code_block {
    int32_t first, last; /* instructions */
    uint32_t instruction_count, size;
};

/* Where the instructions of one of the engine's blocks are in `members`. */
struct code_span {
    uint32_t start, count;
    bool is_known;
};

/* All zeros is empty. It points into the counts, which must not change meanwhile. */
struct block_map {
    struct intern places; /* numbered as the spots are */
    ARRAY(struct code_spot) spots;
    ARRAY(struct code_instruction) instructions;
    struct intern version_keys; /* only for spots with several versions */
    ARRAY(int32_t) versions;
    ARRAY(struct code_span) spans; /* by meaning */
    ARRAY(int32_t) members;
    ARRAY(struct code_block) blocks;
};

/* Finds the instructions that the counts refer to, and the spots where a block must start. The
 * caller may mark more of those before block_map_form_blocks(). */
int block_map_build(struct block_map *map, const struct counts *counts, struct error *error);
int block_map_form_blocks(struct block_map *map, struct error *error);
void block_map_free(struct block_map *map);

static inline struct place block_map_place(const struct block_map *map, int32_t spot)
{
    return *(const struct place *)intern_key(&map->places, spot, NULL);
}

/* NULL if nothing ran there. */
const struct code_spot *block_map_spot(const struct block_map *map, struct place place);

static inline const struct code_instruction *block_map_member(const struct block_map *map,
                                                              int32_t meaning, uint32_t index)
{
    return &map->instructions.items[map->members.items[map->spans.items[meaning].start + index]];
}

/* The instruction after one that is not the last of its basic block. */
static inline const struct code_instruction *block_map_next(const struct block_map *map,
                                                            const struct code_instruction *previous)
{
    return &map->instructions.items[map->spots.items[previous->next_spot].instruction];
}
