/* The intervals' labels, as runs of equal ones. If there get to be too many runs, only every second
 * label is kept, then every fourth, and so on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/budget.h"

struct label_run {
    int32_t phase;
    uint64_t length;
};

/* Set `most_runs`; the rest starts as zeros. */
struct labels {
    size_t most_runs;
    TABLE(struct label_run) runs;
    size_t run_count;
    uint64_t intervals;
    unsigned thinnings; /* the labels kept are 2 to this power apart */
};

/* Makes room for one more label. False if memory ran out. */
bool labels_reserve(struct labels *labels, struct budget *budget);
void labels_add(struct labels *labels, int32_t phase);
