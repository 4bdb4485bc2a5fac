/* Counts a loop's accesses as ranges. Their order does not matter, so a lane with gaps that comes
 * again, such as a matrix's column, is only tallied, and is counted later for all its repeats. */
#pragma once

#include "analysis/footprint/byte_counts.h"

/* All zeros has none. */
struct repeated_lanes {
    struct repeated_lane *slots;
};

/* These return false if memory ran out. */

/* No lane may wrap. `owners` goes by the site. */
bool byte_counts_add_loop(struct byte_counts *counts, struct repeated_lanes *repeated,
                          const struct trace_loop *loop, const uint32_t *owners);
/* Counts the repeats so far. Each lane's first run, and so its bytes, were counted at once. */
bool repeated_lanes_flush(struct repeated_lanes *repeated, struct byte_counts *counts);
void repeated_lanes_free(struct repeated_lanes *repeated, struct budget *budget);
