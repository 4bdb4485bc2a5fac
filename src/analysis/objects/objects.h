/* --objects: traffic, misses, size and lifetime by data object. docs/objects.md has the rules. */
#pragma once

#include "analysis/analysis.h"

extern const struct analysis objects_analysis;
