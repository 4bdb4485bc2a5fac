#include "profile/finding_table.h"

#if __has_include("profile/tables_observed.h")
#include "profile/tables_observed.h"
#endif
#if __has_include("profile/tables_working_set.h")
#include "profile/tables_working_set.h"
#endif
#if __has_include("profile/tables_reuse.h")
#include "profile/tables_reuse.h"
#endif
#if __has_include("profile/tables_footprint.h")
#include "profile/tables_footprint.h"
#endif
#if __has_include("profile/tables_cache.h")
#include "profile/tables_cache.h"
#endif
#if __has_include("profile/tables_objects.h")
#include "profile/tables_objects.h"
#endif
#if __has_include("profile/tables_call_paths.h")
#include "profile/tables_call_paths.h"
#endif
#if __has_include("profile/tables_patterns.h")
#include "profile/tables_patterns.h"
#endif
#if __has_include("profile/tables_phases.h")
#include "profile/tables_phases.h"
#endif

const struct table *const *const finding_table_lists[] = {
#if __has_include("profile/tables_observed.h")
    observed_tables,
#endif
#if __has_include("profile/tables_working_set.h")
    working_set_tables,
#endif
#if __has_include("profile/tables_reuse.h")
    reuse_tables,
#endif
#if __has_include("profile/tables_footprint.h")
    footprint_tables,
#endif
#if __has_include("profile/tables_cache.h")
    cache_tables,
#endif
#if __has_include("profile/tables_objects.h")
    objects_tables,
#endif
#if __has_include("profile/tables_call_paths.h")
    call_paths_tables,
#endif
#if __has_include("profile/tables_patterns.h")
    patterns_tables,
#endif
#if __has_include("profile/tables_phases.h")
    phases_tables,
#endif
    NULL,
};
