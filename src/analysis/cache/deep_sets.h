/* --sweep-ways all: a line's depth in its set, however great, with 1, 2, 4... sets. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/cache/log_pool.h"
#include "profile/tables_cache.h"

/* Set the first three fields; the rest starts as zeros. */
struct deep_sets {
    struct budget *budget;
    unsigned set_bits;
    bool is_tuned;
    uint32_t line_count;         /* the caller numbers the lines, from 0 */
    TABLE(struct deep_set) sets; /* those of 2^n sets start at the 2^nth */
    struct log_pool logs;
    /* By n, then the line's number: where it is in its set's log. */
    TABLE(uint32_t) places[CACHE_MOST_SET_BITS];
};

#define DEEP_COLD UINT32_MAX

struct deep_touch {
    uint32_t low_bits, number; /* of the line */
    uint32_t depth;            /* from 0; or DEEP_COLD, which the caller sets and which stays */
    bool is_remote;            /* for the caller */
};

void deep_sets_free(struct deep_sets *deep);

/* Both return false if memory ran out, and `deep` can then only be freed. */
bool deep_sets_copy(struct deep_sets *to, const struct deep_sets *from);
/* Moves each line in turn to the front of its set among 2^bits, and tells its depth there. */
bool deep_sets_touch(struct deep_sets *deep, unsigned bits, struct deep_touch *touches,
                     size_t count);
