#include "analysis/choice.h"

#include "analysis/block_rows/block_rows.h"
#include "analysis/cache/cache.h"
#include "analysis/call_paths/call_paths.h"
#include "analysis/footprint/footprint.h"
#include "analysis/objects/objects.h"
#include "analysis/patterns/patterns.h"
#include "analysis/phases/phases.h"
#include "analysis/reuse/reuse.h"
#include "analysis/working_set/working_set.h"

const struct analysis *const all_analyses[] = {
    &working_set_analysis, &reuse_analysis,
    &footprint_analysis,   &cache_analysis,
    &objects_analysis,     &call_paths_analysis,
    &patterns_analysis,    &phases_analysis,
    &block_rows_analysis,  NULL,
};

_Static_assert(LENGTH_OF(all_analyses) <= MAX_ANALYSES, "a choice has room for each");
