#include "profile/finding_table.h"

#include "profile/tables_cache.h"
#include "profile/tables_call_paths.h"
#include "profile/tables_details.h"
#include "profile/tables_footprint.h"
#include "profile/tables_objects.h"
#include "profile/tables_observed.h"
#include "profile/tables_patterns.h"
#include "profile/tables_phases.h"
#include "profile/tables_reuse.h"
#include "profile/tables_working_set.h"

const struct table *const *const finding_table_lists[] = {
    observed_tables,
    working_set_tables,
    reuse_tables,
    footprint_tables,
    cache_tables,
    objects_tables,
    call_paths_tables,
    patterns_tables,
    phases_tables,
    details_tables,
    NULL,
};
