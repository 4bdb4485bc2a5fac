/* The findings of --working-set. docs/working-set.md defines each column. */
#pragma once

#include "profile/stack_table.h"

enum page_kind { CODE_PAGES, DATA_PAGES, PAGE_KINDS };

enum {
    DISTANCE_BUCKETS = 65,
    WORKING_SET_MOST_SAMPLES = 1 << 24, /* that --max-samples allows */
    WORKING_SET_MOST_PEAKS = 100000,
    WORKING_SET_MOST_LISTED = 1 << 20, /* pages of each kind */
};

#define WORKING_SET_MOST_TIME INT64_C(1000000000000000000)

/* One for each process. */
struct working_set_setup {
    int32_t process;
    uint64_t every, tau, page_bytes;
    uint64_t peak_window;
    double peak_threshold, peak_rate;
    uint64_t peaks_left_out, stack_times_missed;
    uint64_t transfers, branches; /* instructions that can transfer control; conditional ones */
};

/* Each process, and then each of its threads, has a row for code and then one for data. */
struct working_set_series {
    int32_t process;
    int32_t thread; /* none for the whole process */
    enum page_kind kind;
    uint64_t distinct_pages;
    double mean, variance;
    uint64_t peak, peak_time;
    uint64_t sample_count;     /* taken, with the closing one */
    uint64_t first_time, step; /* of the periodic samples that are kept */
    uint64_t closing_time;     /* of a last sample that is not periodic; or 0 */
    /* Packed signed differences. Empty for a process's only thread, which has the process's. */
    struct blob samples;
};

struct working_set_peak {
    int32_t process;
    uint64_t sample, time;
    enum page_kind kind;
    int32_t sign;
    uint64_t pages;
    double level; /* the detector's mean before the sample */
    int32_t thread, stack;
    int32_t source; /* the instruction that brought most new pages into the sample; or none */
    uint64_t source_pages;
};

struct working_set_stack_at {
    int32_t process;
    uint64_t time;
    int32_t thread, stack;
};

struct working_set_locality {
    int32_t process;
    enum page_kind kind;
    uint64_t reference_count;
    uint64_t distance_sum_high, distance_sum_low;
    struct blob histogram; /* DISTANCE_BUCKETS packed counts */
};

/* The packed numbers of each listed page. Pages come by rising address. */
enum page_field {
    PAGE_NUMBER_STEP, /* from the page before, or from 0 */
    PAGE_ACCESSES,
    PAGE_TIME_STEP, /* signed: its last access, from that of the page before or from 0 */
    PAGE_LIVES,
    PAGE_PLACE, /* which of the process's rows in working_set_places */
    PAGE_FIELDS,
};

struct working_set_pages {
    int32_t process;
    enum page_kind kind;
    uint64_t address_count, accesses; /* also of the pages that are not listed */
    struct blob list;
};

struct working_set_place {
    int32_t process;
    int32_t instruction;
};

/* Distinct pages in all the intervals of a phase. */
struct working_set_phase {
    int32_t process;
    int32_t phase;
    uint64_t code_pages, data_pages;
};

extern const struct table working_set_setups_table, working_set_series_table;
extern const struct table working_set_peaks_table, working_set_stacks_at_table;
extern const struct table working_set_stacks_table, working_set_localities_table;
extern const struct table working_set_pages_table, working_set_places_table;
extern const struct table working_set_phases_table;
extern const struct table *const working_set_tables[];
