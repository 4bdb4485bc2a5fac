#include "profile/tables_patterns.h"

#define ROW struct pattern_process
FINDING_TABLE(pattern_processes, FINDING(stack_accesses),
              FINDING_RANGE(site_limit, 0, PATTERN_MOST_SITES),
              FINDING_RANGE(index_limit, 1, PATTERN_MOST_INDICES));
#undef ROW

#define ROW struct pattern_site
FINDING_TABLE(pattern_sites, FINDING_INSTRUCTION(instruction), FINDING(is_store),
              FINDING_RANGE(kind, PATTERN_CONSTANT, PATTERN_IRREGULAR), FINDING(is_unrolled),
              FINDING_RANGE(element_bytes, 1, UINT16_MAX), FINDING_RANGE(accesses, 1, INT64_MAX),
              FINDING_OPTIONAL_TEXT(first_indices), FINDING_OPTIONAL_TEXT(last_indices));
#undef ROW

#define ROW struct pattern_stride
FINDING_TABLE(pattern_strides, FINDING(site), FINDING(least), FINDING(most),
              FINDING_RANGE(count, 1, INT64_MAX));
#undef ROW

#define ROW struct pattern_sequence
FINDING_TABLE(pattern_sequences, FINDING(site), FINDING_RANGE(skipped, 0, INT64_MAX),
              FINDING_RANGE(length, 1, PATTERN_MOST_INDICES), FINDING(first_address),
              FINDING(runs));
#undef ROW

const struct table *const patterns_tables[] = {&pattern_processes_table, &pattern_sites_table,
                                               &pattern_strides_table, &pattern_sequences_table,
                                               NULL};
