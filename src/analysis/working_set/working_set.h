/* --working-set: the code and data pages that were touched lately, over time.
 * docs/working-set.md defines the numbers, and state.h tells how they are found. */
#pragma once

#include "analysis/analysis.h"

extern const struct analysis working_set_analysis;
