/* The rules of docs/cache.md, a byte and a line at a time, with a time stamp for every way. */
#pragma once

#include "base/intern.h"
#include "trial.h"

enum { TWIN_THREADS = 8, TWIN_PHASES = 8 };

struct twin_way {
    uint64_t line, stamp; /* the stamp is 0 if it is empty */
    bool is_dirty;
};

struct twin_miss {
    uint32_t piece;
    struct cache_miss miss;
};

struct twin {
    struct cache_settings settings;
    uint64_t clock;
    struct twin_way *ways[TWIN_THREADS][CACHE_MOST_LEVELS];
    struct intern lines;
    ARRAY(uint32_t) last_threads; /* by the number that `lines` gives */

    struct cache_site_row *sites;
    /* By label plus one, then level. */
    struct cache_phase_row phases[TWIN_PHASES][CACHE_MOST_LEVELS], interval[CACHE_MOST_LEVELS];
    ARRAY(struct twin_miss) misses;
};

void twin_run(struct twin *twin, const struct cache_settings *settings, struct kit_stream *stream);
void twin_free(struct twin *twin);

typedef ARRAY(uint64_t) twin_line_list;
/* Replaces the list with the lines of the access's active bytes. */
void twin_lines_of(const struct kit_item *access, uint32_t line_bytes, twin_line_list *lines);
