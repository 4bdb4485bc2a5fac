/* --phases: labels each interval of a run by the code that it touches (docs/phases.md). */
#pragma once

#include "analysis/analysis.h"

struct phases_settings {
    struct interval_rule interval;
    uint32_t stable_min;
    double threshold;
    uint32_t signature_bits; /* a signature has 2 to this power */
    uint32_t drop_bits;
    uint32_t most_vectors; /* 0 leaves it to their size */
};

extern const struct analysis phases_analysis;
