/* --footprint: which bytes were accessed, by which functions, and how often.
 * docs/footprint.md defines the numbers, and byte_counts.h tells how they are kept. */
#pragma once

#include "analysis/analysis.h"

extern const struct analysis footprint_analysis;
