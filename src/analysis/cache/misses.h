/* What the cache model tells an analysis that follows it. `state` is that one's `leader`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "profile/tables_cache.h"

/* A line that an access did not find in the first level. An access may miss several. */
struct cache_miss {
    uint64_t address; /* the access's, or the start of the line if that is later */
    uint32_t access;  /* its index in the stretch; in a loop, iteration * lane_count + lane */
    uint32_t levels;  /* how many missed, from 1; if all did, the line came from memory */
};

struct cache_misses {
    const struct cache_miss *items; /* in the stream's order */
    size_t count;
};

/* Misses are listed only after this call, which must come before the first piece. */
void cache_keep_misses(void *state);
/* Those of the last stretch or loop that the cache took. They last until its next piece. */
struct cache_misses cache_last_misses(const void *state);

unsigned cache_level_count(const void *state);
/* The same at all levels. */
unsigned cache_line_bytes(const void *state);
