#include "profile/tables_observed.h"

#include "isa/flow.h"

#define ROW struct source_row
FINDING_TABLE(sources, FINDING(has_instructions), FINDING(has_accesses), FINDING(has_encodings),
              FINDING(has_flow));
#undef ROW

#define ROW struct observed_row
FINDING_TABLE(observed, FINDING_THREAD(thread), FINDING_INSTRUCTION(instruction),
              FINDING_RANGE(flow, FLOW_NEXT, FLOW_SYSTEM), FINDING(executions), FINDING(taken),
              FINDING(calls), FINDING(loads), FINDING(stores), FINDING(bytes_loaded),
              FINDING(bytes_stored));
#undef ROW

const struct table *const observed_tables[] = {&sources_table, &observed_table, NULL};
