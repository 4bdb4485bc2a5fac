/* --patterns: the strides of every access site, and the index sequences of the busiest strided and
 * irregular ones. docs/patterns.md has the rules. */
#pragma once

#include "analysis/analysis.h"

struct patterns_settings {
    uint64_t site_limit;  /* sequences to keep, for each class of loads and of stores */
    uint64_t index_limit; /* in each */
    bool has_word_strides;
};

extern const struct analysis patterns_analysis;
