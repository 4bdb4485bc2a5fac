/* Reads the counters: unique bytes by function, and bytes by their count of accesses. */
#pragma once

#include "analysis/footprint/byte_counts.h"
#include "profile/tables_footprint.h"

/* Starts as all zeros, and must be freed even after a failure. */
struct byte_census {
    ARRAY(uint64_t) function_bytes;  /* by the function's number; may end early */
    ARRAY(struct byte_group) groups; /* by rising count, from 1 */
};

/* Takes its memory from malloc. False if that ran out. `is_chosen` is NULL, or says by a function's
 * number whether to read it; the groups' bytes are then right, but not their counts. */
bool byte_census_take(struct byte_census *census, const struct byte_counts *counts,
                      const bool *is_chosen);
void byte_census_free(struct byte_census *census);
