#include "profile/tables_working_set.h"

#define KIND FINDING_RANGE(kind, CODE_PAGES, DATA_PAGES)
#define PERIOD(field) FINDING_RANGE(field, 1, WORKING_SET_MOST_TIME)
#define NUMBER(field) FINDING_RANGE(field, 0, INT32_MAX)

#define ROW struct working_set_setup
FINDING_TABLE(working_set_setups, PERIOD(every), PERIOD(tau),
              FINDING_RANGE(page_bytes, 1, INT64_MAX), FINDING(peak_window),
              FINDING(peak_threshold), FINDING(peak_rate), FINDING(peaks_left_out),
              FINDING(stack_times_missed), FINDING(transfers), FINDING(branches));
#undef ROW

#define ROW struct working_set_series
FINDING_TABLE(working_set_series, FINDING_OPTIONAL_THREAD(thread), KIND, FINDING(distinct_pages),
              FINDING(mean), FINDING(variance), FINDING(peak), FINDING(peak_time),
              FINDING(sample_count), FINDING(first_time), FINDING_RANGE(step, 1, INT64_MAX),
              FINDING(closing_time), FINDING(samples));
#undef ROW

#define ROW struct working_set_peak
FINDING_TABLE(working_set_peaks, FINDING(sample), FINDING(time), KIND, FINDING_RANGE(sign, -1, 1),
              FINDING(pages), FINDING(level), FINDING_THREAD(thread), NUMBER(stack),
              FINDING_OPTIONAL_INSTRUCTION(source), FINDING(source_pages));
#undef ROW

#define ROW struct working_set_stack_at
FINDING_TABLE(working_set_stacks_at, FINDING(time), FINDING_THREAD(thread), NUMBER(stack));
#undef ROW

#define ROW struct stack_frame_row
STACK_TABLE(working_set_stacks);
#undef ROW

#define ROW struct working_set_locality
FINDING_TABLE(working_set_localities, KIND, FINDING(reference_count), FINDING(distance_sum_high),
              FINDING(distance_sum_low), FINDING(histogram));
#undef ROW

#define ROW struct working_set_pages
FINDING_TABLE(working_set_pages, KIND, FINDING(address_count), FINDING(accesses), FINDING(list));
#undef ROW

#define ROW struct working_set_place
FINDING_TABLE(working_set_places, FINDING_INSTRUCTION(instruction));
#undef ROW

#define ROW struct working_set_phase
FINDING_TABLE(working_set_phases, NUMBER(phase), FINDING(code_pages), FINDING(data_pages));
#undef ROW

const struct table *const working_set_tables[] = {
    &working_set_setups_table, &working_set_series_table,
    &working_set_peaks_table,  &working_set_stacks_at_table,
    &working_set_stacks_table, &working_set_localities_table,
    &working_set_pages_table,  &working_set_places_table,
    &working_set_phases_table, NULL,
};
