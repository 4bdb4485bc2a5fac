/* --call-paths: counts by the chain of calls that led to them. docs/call-paths.md has the rules. */
#pragma once

#include "analysis/analysis.h"

struct call_paths_settings {
    uint64_t max_paths;
};

extern const struct analysis call_paths_analysis;
