/* Figures derived from counters. docs/reports.md defines them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "isa/counters.h"

struct ratio {
    const char *key, *label;
    double value;
};

enum { MAX_RATIOS = 16 };

/* Fills in the ratios that need no counter in `lacks` and whose divisor is not zero, and returns
 * how many. */
size_t ratios_compute(const struct counters *counters, const bool lacks[COUNTER_COUNT],
                      struct ratio ratios[MAX_RATIOS]);
