/* What the views of --cache show: sums over the processes that were modelled alike. */
#pragma once

#include "profile/tables_cache.h"
#include "report/cache/cache.h"
#include "report/places.h"

/* The numbers that are added up for each place. The last ones are repeated for each level. */
enum cache_sum {
    SUM_OPERATIONS,
    SUM_MISALIGNED,
    SUM_NON_TEMPORAL,
    SUM_NON_TEMPORAL_BYTES,
    SUM_ACCESSES,
    SUM_MISSES,
    SUM_STORE_MISSES = SUM_MISSES + CACHE_MOST_LEVELS,
    SUM_WRITE_BACKS = SUM_STORE_MISSES + CACHE_MOST_LEVELS,
    SUM_REMOTE_HITS = SUM_WRITE_BACKS + CACHE_MOST_LEVELS,
    SUM_BYTES_READ = SUM_REMOTE_HITS + CACHE_MOST_LEVELS,
    SUM_BYTES_WRITTEN = SUM_BYTES_READ + CACHE_MOST_LEVELS,
    SUM_BYTES = SUM_BYTES_WRITTEN + CACHE_MOST_LEVELS,
    SUM_WEIGHT = SUM_BYTES + CACHE_MOST_LEVELS, /* the bytes of all levels, which places rank by */
    CACHE_SUMS,
};

/* How one process was modelled. */
struct cache_setup {
    struct cache_model_row model;
    struct cache_level_row levels[CACHE_MOST_LEVELS];
    unsigned level_count;
    struct cache_sweep_row sweep; /* all zeros without one */
};

struct cache_sweep_hits {
    uint64_t private_hits, shared_hits, remote_hits;
};

enum { CACHE_GRAINS = PER_INSTRUCTION + 1, CACHE_MOST_COLUMNS = 48 };

struct cache_report {
    struct cache_setup setup;
    bool *processes; /* those that were modelled so */
    uint64_t totals[CACHE_SUMS];
    struct place_sums places[CACHE_GRAINS];
    struct view_column columns[CACHE_GRAINS][CACHE_MOST_COLUMNS];

    struct cache_sweep_row sweep;        /* all zeros without one */
    struct cache_sweep_hits *sweep_hits; /* by set bits, then ways less one; not just by depth */
};

static inline const struct cache_report *cache_report_of(const struct content *content)
{
    return section_state(content, &cache_section);
}

/* load.c */
int cache_report_load(const struct content *content, void *state, struct error *error);
void cache_report_release(void *state);

/* places.c */
extern const struct view cache_view_functions, cache_view_lines, cache_view_instructions;
void cache_choose_columns(struct cache_report *report);

/* sweep.c */
extern const struct view cache_view_sweep_totals, cache_view_sweep;

/* Only a damaged profile has more misses than accesses. */
static inline uint64_t cache_capped(uint64_t misses, uint64_t accesses)
{
    return misses < accesses ? misses : accesses;
}
