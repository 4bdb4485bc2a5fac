/* --sweep-ways all: a line's depth in its set, however great, with 1, 2, 4... sets. */
#pragma once

#include "analysis/budget.h"
#include "profile/tables_cache.h"

/* Set the first two fields; the rest starts as zeros. Lines are numbered densely by the caller. */
struct deep_sets {
    struct budget *budget;
    unsigned set_bits;
    TABLE(struct deep_set) sets; /* those of 2^n sets start at the 2^nth */
    TABLE(uint32_t) places;      /* by the line's number, then n: where it is in its set's log */
};

void deep_sets_free(struct deep_sets *deep);

/* Both return false if memory ran out, and `deep` can then only be freed. */
bool deep_sets_copy(struct deep_sets *to, const struct deep_sets *from);
/* Moves the line to the front of its sets. Unless it is cold, its depth from 0 among 2^n sets was
 * depths[n] for n below *first_bits, and 0 from there on. */
bool deep_sets_touch(struct deep_sets *deep, uint64_t line, uint32_t number, bool is_cold,
                     uint32_t depths[CACHE_MOST_SET_BITS], unsigned *first_bits);
