#include "profile/tables_objects.h"

#define ROW struct object_setting_row
FINDING_TABLE(object_settings, FINDING_RANGE(cache_levels, 0, OBJECT_MOST_LEVELS));
#undef ROW

#define ROW struct object_row
FINDING_TABLE(objects, FINDING_RANGE(kind, OBJECT_NONE, OBJECT_KINDS - 1),
              FINDING_OPTIONAL_TEXT(name), FINDING_OPTIONAL_INSTRUCTION(instruction),
              FINDING_OPTIONAL_TEXT(module), FINDING(address), FINDING(allocations),
              FINDING(resizes), FINDING(bytes_allocated), FINDING(peak_live_bytes),
              FINDING(live_bytes), FINDING(first_allocation), FINDING(first_access),
              FINDING(last_access), FINDING(last_release));
#undef ROW

#define ROW struct object_traffic_row
FINDING_TABLE(object_traffic, FINDING(object), FINDING_INSTRUCTION(instruction), FINDING(is_store),
              FINDING(accesses), FINDING(bytes), FINDING(l1_misses), FINDING(l2_misses),
              FINDING(l3_misses), FINDING(l4_misses));
#undef ROW

const struct table *const objects_tables[] = {&object_settings_table, &objects_table,
                                              &object_traffic_table, NULL};
