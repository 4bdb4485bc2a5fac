#include "analysis/choice.h"

#if __has_include("analysis/working_set/working_set.h")
#include "analysis/working_set/working_set.h"
#endif
#if __has_include("analysis/reuse/reuse.h")
#include "analysis/reuse/reuse.h"
#endif
#if __has_include("analysis/footprint/footprint.h")
#include "analysis/footprint/footprint.h"
#endif
#if __has_include("analysis/cache/cache.h")
#include "analysis/cache/cache.h"
#endif
#if __has_include("analysis/objects/objects.h")
#include "analysis/objects/objects.h"
#endif
#if __has_include("analysis/call_paths/call_paths.h")
#include "analysis/call_paths/call_paths.h"
#endif
#if __has_include("analysis/patterns/patterns.h")
#include "analysis/patterns/patterns.h"
#endif
#if __has_include("analysis/phases/phases.h")
#include "analysis/phases/phases.h"
#endif

const struct analysis *const all_analyses[] = {
#if __has_include("analysis/working_set/working_set.h")
    &working_set_analysis,
#endif
#if __has_include("analysis/reuse/reuse.h")
    &reuse_analysis,
#endif
#if __has_include("analysis/footprint/footprint.h")
    &footprint_analysis,
#endif
#if __has_include("analysis/cache/cache.h")
    &cache_analysis,
#endif
#if __has_include("analysis/objects/objects.h")
    &objects_analysis,
#endif
#if __has_include("analysis/call_paths/call_paths.h")
    &call_paths_analysis,
#endif
#if __has_include("analysis/patterns/patterns.h")
    &patterns_analysis,
#endif
#if __has_include("analysis/phases/phases.h")
    &phases_analysis,
#endif
    NULL,
};

_Static_assert(LENGTH_OF(all_analyses) <= MAX_ANALYSES, "a choice has room for each");
