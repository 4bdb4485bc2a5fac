/* What the analyses store only on request, mostly for Byfl's tables. docs/byfl-tables.md defines
 * the columns. */
#pragma once

#include "profile/tables_cache.h"
#include "profile/tables_objects.h"

/* What a piece of code did for one owner: a call path, or a tag. */
struct code_piece_row {
    int32_t process;
    uint32_t owner;      /* its row, counted from 0 in the process */
    int32_t instruction; /* the first */
    uint32_t length;     /* in instructions; 0 if `amount` is that one's units */
    uint64_t amount;     /* executions or units */
    uint64_t taken;
};

struct path_footprint_row {
    int32_t process;
    uint32_t path; /* a row of `call_paths`, counted from 0 in the process */
    uint64_t unique_bytes;
};

enum { BLOCK_MOST_ROWS = 1000000000 };

/* One for each process. */
struct block_series_row {
    int32_t process;
    uint64_t merge;
    uint64_t blocks, kept_blocks; /* that ran, and that are in `series` */
    /* Packed. For each row: its tag plus one, or 0; how many pieces it has; and for each of those
     * its row in `block_pieces`, its amount and how often its branch was taken. */
    struct blob series;
};

struct block_piece_row {
    int32_t process;
    int32_t instruction;
    uint32_t length;
};

struct block_tag_row {
    int32_t process;
    const char *name;
};

struct tag_distance_row {
    int32_t process;
    const char *tag;
    int64_t distance; /* -1 for cold */
    uint64_t touches;
};

struct footprint_site_row {
    int32_t process;
    int32_t instruction;
    bool is_store;
    uint64_t unique_bytes;
};

/* One for each process: the unique bytes of the sites that kept to one address, and of the rest. */
struct footprint_target_row {
    int32_t process;
    uint64_t single_bytes, multiple_bytes;
};

/* Strides of 0, 1, 2, 4 ... 64 words, and then all others. */
enum { WORD_STRIDE_BINS = 9, WORD_STRIDE_OTHER = WORD_STRIDE_BINS - 1 };

struct word_stride_row {
    int32_t process;
    int32_t instruction;
    bool is_store, is_constant_address;
    uint64_t word_bytes, accesses;
    uint64_t bins[WORD_STRIDE_BINS], backward;
    const char *text, *variable; /* may be NULL */
};

/* `distance` is in bytes, without its sign. */
static inline unsigned word_stride_bin(uint64_t distance, uint64_t word_bytes)
{
    if (distance == 0)
        return 0;
    int power = __builtin_ctzll(distance) - __builtin_ctzll(word_bytes);
    return power >= 0 && power < WORD_STRIDE_OTHER - 1 && distance >> power == word_bytes
               ? (unsigned)power + 1
               : WORD_STRIDE_OTHER;
}

/* Times are events. A record of kind OBJECT_NONE has the accesses of one instruction. */
struct object_record_row {
    int32_t process;
    enum object_kind kind;
    int32_t instruction;                          /* or none */
    const char *origin, *tag, *symbol, *variable; /* any may be NULL */
    const char *file;                             /* of a global; may be NULL */
    uint32_t line;
    uint64_t allocations, bytes_allocated, peak_live_bytes;
    uint64_t first_allocation, first_access, last_access, last_release;
    uint64_t bytes_loaded, bytes_stored, loads, stores;
};

/* Rows of struct code_piece_row. */
extern const struct table path_pieces_table, tag_pieces_table;
extern const struct table path_footprints_table, tag_distances_table;
extern const struct table block_series_table, block_pieces_table, block_tags_table;
extern const struct table footprint_sites_table, footprint_targets_table;
extern const struct table word_strides_table, object_records_table;
/* With --sweep-ways all: rows of struct cache_depth_row, for depths past CACHE_MOST_WAYS. */
extern const struct table cache_deep_hits_table;
/* And one row of struct cache_sweep_row, which says that those are complete. */
extern const struct table cache_deep_sweeps_table;
extern const struct table *const details_tables[];
