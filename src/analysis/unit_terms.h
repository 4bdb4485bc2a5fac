/* What the counters of an instrumented unit mean. The instrumenter shares counters and leaves out
 * those that follow from others, so one counter adds to several meanings (analysis/counts.h). */
#pragma once

#include "analysis/counts.h"
#include "symbols/unit.h"

struct unit_term {
    uint32_t counter;
    int32_t meaning;
    uint64_t factor; /* modulo 2^64, so it may subtract */
};

/* All zeros is none. */
struct unit_terms {
    ARRAY(struct unit_term) all; /* by counter */
    uint32_t *firsts;            /* for each counter, and for one more */
};

/* Defines the unit's meanings. False if memory ran out. */
bool unit_terms_make(struct unit_terms *terms, struct counts *counts, const struct unit *unit,
                     uint64_t module);
void unit_terms_free(struct unit_terms *terms);
