#include "profile/tables_phases.h"

#define ROW struct phase_series_row
FINDING_TABLE(phase_series, FINDING_RANGE(interval, 1, INT64_MAX), FINDING(counts_accesses),
              FINDING(stable_min), FINDING(threshold), FINDING_RANGE(signature_bits, 1, 30),
              FINDING(drop_bits), FINDING(intervals), FINDING(saturated_intervals),
              FINDING(refused_intervals), FINDING(left_over),
              FINDING_RANGE(labels_every, 1, INT64_MAX), FINDING(labels));
#undef ROW

#define ROW struct phase_row
FINDING_TABLE(phases, FINDING_RANGE(phase, NO_PHASE, PHASES_MOST - 1), FINDING(intervals),
              FINDING(entered), FINDING(instructions), FINDING(flops), FINDING(loads),
              FINDING(stores), FINDING(bytes_loaded), FINDING(bytes_stored),
              FINDING_RANGE(representative, -1, INT64_MAX), FINDING(vectors),
              FINDING_RANGE(representative_vector, -1, INT64_MAX), FINDING(executions));
#undef ROW

#define ROW struct phase_code_row
FINDING_TABLE(phase_code, FINDING_INSTRUCTION(instruction));
#undef ROW

#define ROW struct phase_vectors_row
FINDING_TABLE(phase_vectors, FINDING_RANGE(span, 1, INT64_MAX), FINDING_RANGE(count, 0, UINT32_MAX),
              FINDING(blocks), FINDING(vectors));
#undef ROW

const struct table *const phases_tables[] = {&phase_series_table, &phases_table, &phase_code_table,
                                             &phase_vectors_table, NULL};
