/* --reuse: the reuse distance of every touch of a line. docs/reuse.md defines what is counted. */
#pragma once

#include "analysis/analysis.h"

extern const struct analysis reuse_analysis;
