#include "report/sections.h"

#include "report/byfl/block_rows.h"
#include "report/cache/cache.h"
#include "report/call_paths/call_paths.h"
#include "report/footprint/footprint.h"
#include "report/objects/objects.h"
#include "report/patterns/patterns.h"
#include "report/phases/phases.h"
#include "report/reuse/reuse.h"
#include "report/working_set/working_set.h"

const struct section *const all_sections[] = {
    &footprint_section,  &working_set_section,
    &reuse_section,      &cache_section,
    &objects_section,    &call_paths_section,
    &patterns_section,   &phases_section,
    &block_rows_section, NULL,
};
