/* --call-paths: counts by the chain of calls that led to them. docs/call-paths.md has the rules. */
#pragma once

#include "analysis/analysis.h"

struct call_paths_settings {
    uint64_t max_paths;
    bool keeps_blocks, keeps_bytes; /* the second comes with the first */
};

extern const struct analysis call_paths_analysis;

/* options.c */
extern const struct analysis_option call_paths_options[];
unsigned call_paths_further_needs(const void *settings);
