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

/* Fills in the ratios whose divisor is not zero, and returns how many. */
size_t ratios_compute(const struct counters *counters, struct ratio ratios[MAX_RATIOS]);
