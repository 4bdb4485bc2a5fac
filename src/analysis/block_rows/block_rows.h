/* --block-rows: a row for each basic block that runs, or for each N of them, and the counts of the
 * program's tags. docs/block-rows.md has the rules. */
#pragma once

#include "analysis/analysis.h"

extern const struct analysis block_rows_analysis;
