/* What reports say of --block-rows: the rows of all covered processes, one after another. */
#pragma once

#include "profile/packed.h"
#include "profile/tables_details.h"
#include "report/byfl/code_index.h"
#include "report/section.h"

struct block_row {
    int32_t process;
    uint64_t first_block, block_count;
    const char *tag;                         /* or NULL */
    int32_t function;                        /* of its first block, or PROFILE_NONE */
    const struct profile_location *location; /* likewise, or NULL */
    struct ir_classic counts;
};

/* One process's part of the tables. */
struct block_process {
    const struct block_series_row *series; /* NULL if it is not covered */
    size_t first_piece, piece_count, first_tag, tag_count;
};

/* A place in the rows. All zeros is before the first. */
struct block_cursor {
    size_t process;
    uint64_t blocks_read, first_block; /* in that process, and over all */
    bool is_open;
    struct packed_reader reader;
};

/* Decoding a piece for each of its rows would take ten times as long as all else. */
struct row_piece {
    struct indexed_piece code;
    struct ir_classic once[2]; /* for an amount of 1, without and with a taken branch */
};

struct block_rows {
    const struct content *content;
    struct code_index index;
    struct block_process *processes;
    ARRAY(struct row_piece) pieces;
    const struct block_tag_row *tags;
    uint64_t row_count;
    bool is_merged;
    bool is_unknown[CLASSIC_COUNT];

    /* For the view. */
    struct view_column columns[CLASSIC_COUNT + 9];
    struct block_cursor cursor;
    struct block_row row;
    size_t rows_read;
};

extern const struct section block_rows_section;

/* Fills in the next row, of which there must be one. Without `wants_counts` it only checks it. */
int block_rows_next(const struct block_rows *rows, struct block_cursor *cursor, bool wants_counts,
                    struct block_row *row, struct error *error);
void block_cursor_free(struct block_cursor *cursor);
