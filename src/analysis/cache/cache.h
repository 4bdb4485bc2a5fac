/* --cache: a hierarchy of set-associative LRU caches. docs/cache.md has the rules. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/cache/misses.h"

extern const struct analysis cache_analysis;
