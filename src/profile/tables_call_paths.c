#include "profile/tables_call_paths.h"

#define ROW struct call_path_row
FINDING_TABLE(call_paths, FINDING(parent), FINDING_OPTIONAL_INSTRUCTION(instruction),
              FINDING_RANGE(kind, CALL_PATH_FUNCTION, CALL_PATH_OVER_LIMIT), FINDING(calls),
              FINDING(instructions), FINDING(flops), FINDING(loads), FINDING(stores),
              FINDING(bytes_loaded), FINDING(bytes_stored));
#undef ROW

const struct table *const call_paths_tables[] = {&call_paths_table, NULL};
