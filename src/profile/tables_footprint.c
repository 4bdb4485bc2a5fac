#include "profile/tables_footprint.h"

#define ROW struct footprint
FINDING_TABLE(footprints, FINDING(unique_bytes), FINDING(byte_groups));
#undef ROW

#define ROW struct footprint_function
FINDING_TABLE(footprint_functions, FINDING_INSTRUCTION(instruction), FINDING(unique_bytes));
#undef ROW

const struct table *const footprint_tables[] = {&footprints_table, &footprint_functions_table,
                                                NULL};
