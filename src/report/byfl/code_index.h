/* Finds the code that findings refer to among the profile's blocks, and counts pieces of it
 * (analysis/code_pieces.h). */
#pragma once

#include "report/byfl/work.h"

/* All zeros is empty. */
struct code_index {
    const struct tally *tally;
    ARRAY(int32_t) blocks; /* by function and address */
};

/* One instruction. */
struct code_spot {
    size_t rank;             /* of its block, in the index */
    uint32_t number, offset; /* in that block */
};

/* False if memory ran out. */
bool code_index_make(struct code_index *index, const struct tally *tally);
void code_index_free(struct code_index *index);

/* For a row of the profile's `instructions`. False if no block has it. */
bool code_index_find(const struct code_index *index, int32_t instruction, struct code_spot *spot);
/* Steps to the instruction at the next address. False if no block has one. */
bool code_index_next(const struct code_index *index, struct code_spot *spot);

static inline const struct profile_block *code_spot_block(const struct code_index *index,
                                                          struct code_spot spot)
{
    return &index->tally->profile->blocks.items[index->blocks.items[spot.rank]];
}

/* `length` instructions from `first` on, or with 0 the units of that one. */
struct indexed_piece {
    struct code_spot first;
    uint32_t length;
    bool is_known; /* blocks have all of it */
};

struct indexed_piece code_index_piece(const struct code_index *index, int32_t instruction,
                                      uint32_t length);
/* Adds nothing for a piece that is not known. False if memory ran out. */
bool code_index_add(const struct code_index *index, const struct indexed_piece *piece,
                    uint64_t amount, uint64_t taken, struct byfl_work *work);

/* The location of the first instruction that has a line, from `spot` to its block's end; or NULL.
 */
const struct profile_location *code_index_location(const struct code_index *index,
                                                   struct code_spot spot);

/* Whether its loads, or its stores, always go to the same place. */
bool code_index_has_constant_address(const struct code_index *index, struct code_spot spot,
                                     bool is_store);

/* Sets the counters that pieces of machine code cannot tell. */
void code_index_find_unknown(const struct profile *profile, bool is_unknown[CLASSIC_COUNT]);
