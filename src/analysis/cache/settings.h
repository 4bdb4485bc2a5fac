/* Which hierarchy is modelled: the options, and what they come to on this host. */
#pragma once

#include "analysis/analysis.h"
#include "profile/tables_cache.h"

struct cache_geometry {
    uint64_t bytes; /* before --share */
    uint32_t ways;  /* until it is settled, 0 for a single set */
    uint32_t sets;  /* once settled */
    bool is_shared;
};

struct cache_settings {
    struct cache_geometry levels[CACHE_MOST_LEVELS]; /* private ones first */
    uint32_t level_count;
    uint32_t line_bytes; /* 0 if left open */
    uint32_t share;
    bool sweeps, sweeps_all_ways;
    uint32_t sweep_set_bits, sweep_ways;

    /* The rest is filled in by settling. */
    enum cache_source source;
    bool guesses_ways;
};

extern const struct analysis_option cache_options[];
extern const struct cache_settings cache_default_settings;

int cache_settle(void *settings, const struct analysis_common *common, struct error *error);
