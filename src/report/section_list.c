#include "report/sections.h"

#if __has_include("report/footprint/footprint.h")
#include "report/footprint/footprint.h"
#endif
#if __has_include("report/working_set/working_set.h")
#include "report/working_set/working_set.h"
#endif
#if __has_include("report/reuse/reuse.h")
#include "report/reuse/reuse.h"
#endif
#if __has_include("report/cache/cache.h")
#include "report/cache/cache.h"
#endif
#if __has_include("report/objects/objects.h")
#include "report/objects/objects.h"
#endif
#if __has_include("report/call_paths/call_paths.h")
#include "report/call_paths/call_paths.h"
#endif
#if __has_include("report/patterns/patterns.h")
#include "report/patterns/patterns.h"
#endif
#if __has_include("report/phases/phases.h")
#include "report/phases/phases.h"
#endif

const struct section *const all_sections[] = {
#if __has_include("report/footprint/footprint.h")
    &footprint_section,
#endif
#if __has_include("report/working_set/working_set.h")
    &working_set_section,
#endif
#if __has_include("report/reuse/reuse.h")
    &reuse_section,
#endif
#if __has_include("report/cache/cache.h")
    &cache_section,
#endif
#if __has_include("report/objects/objects.h")
    &objects_section,
#endif
#if __has_include("report/call_paths/call_paths.h")
    &call_paths_section,
#endif
#if __has_include("report/patterns/patterns.h")
    &patterns_section,
#endif
#if __has_include("report/phases/phases.h")
    &phases_section,
#endif
    NULL,
};
