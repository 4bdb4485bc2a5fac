/* Finished basic blocks, merged into rows and packed as profile/tables_details.h describes. */
#pragma once

#include "analysis/code_pieces.h"
#include "profile/packed.h"

struct block_rows_settings {
    uint64_t merge, max_rows;
};

/* Set `settings` and `budget`; the rest starts as zeros. */
struct block_series {
    struct block_rows_settings settings;
    struct budget *budget;
    struct packed packed;
    uint64_t blocks, kept_blocks, rows;
    bool is_full;

    /* The row that is being merged. */
    TABLE(struct piece_amount) amounts; /* by piece */
    TABLE(uint32_t) used; /* the pieces that it has, in the order of their first runs */
    uint32_t used_count, tag;
};

void block_series_free(struct block_series *series);

/* These return false if memory ran out. */
bool block_series_grow(struct block_series *series, size_t piece_count);
/* Makes `copy` the same, so that it can be finished while the original goes on. It must be freed in
 * any case. */
bool block_series_copy(struct block_series *copy, const struct block_series *series);

/* For each piece of a block; `amount` is not 0. */
void block_series_add(struct block_series *series, uint32_t piece, uint64_t amount, bool is_taken);
/* `tag` is its number plus one, or 0. */
bool block_series_end_block(struct block_series *series, uint32_t tag);

/* Ends the last row, and adds the row of `block_series`. */
int block_series_store(struct block_series *series, struct findings *findings, struct error *error);
