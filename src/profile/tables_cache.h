/* What --cache found. docs/cache.md defines the numbers. */
#pragma once

#include "profile/finding_table.h"

enum { CACHE_MOST_LEVELS = 4, CACHE_MOST_WAYS = 1024, CACHE_MOST_LINE_BYTES = 1 << 16 };
enum { CACHE_MOST_SET_BITS = 20, CACHE_MOST_PHASES = 1 << 16 };

enum cache_source { CACHE_OF_HOST, CACHE_OF_USER, CACHE_BY_DEFAULT };

/* One row for each process. */
struct cache_model_row {
    int32_t process;
    enum cache_source source;
    uint32_t line_bytes;
    uint32_t share; /* --share */
};

/* In order. The size is what the process has of it, after --share. */
struct cache_level_row {
    int32_t process;
    uint32_t level; /* from 1 */
    uint32_t sets, ways;
    bool is_shared;
};

/* The loads, or the stores, of one instruction. Levels that do not exist have zeros. */
struct cache_site_row {
    int32_t process, instruction;
    bool is_store;
    uint64_t operations, misaligned, non_temporal, non_temporal_bytes;
    uint64_t accesses; /* of the first level */
    uint64_t misses[CACHE_MOST_LEVELS], write_backs[CACHE_MOST_LEVELS];
    uint64_t remote_hits[CACHE_MOST_LEVELS];
};

/* With --phases. What follows the last whole interval is in no row. */
struct cache_phase_row {
    int32_t process;
    int32_t phase; /* or -1 */
    uint32_t level;
    uint64_t accesses, misses, write_backs;
};

/* With --cache-sweep: one row for each process. */
struct cache_sweep_row {
    int32_t process;
    uint32_t set_bits, ways;
    uint64_t accesses, private_cold, shared_cold;
};

/* How often a line was found at this depth of its set. Rows of all zeros are left out. */
struct cache_depth_row {
    int32_t process;
    uint32_t set_bits; /* there are 2^set_bits sets */
    uint32_t depth;    /* 1 is the most recent */
    uint64_t private_hits, shared_hits, remote_hits;
};

extern const struct table cache_models_table, cache_levels_table, cache_sites_table;
extern const struct table cache_phases_table, cache_sweeps_table, cache_depths_table;
extern const struct table *const cache_tables[];
