/* The report of --cache. docs/cache.md lists its views and keys. */
#pragma once

#include "report/section.h"

extern const struct section cache_section;
