/* The findings of --phases. docs/phases.md defines the numbers. Blobs are profile/packed.h's. */
#pragma once

#include "profile/finding_table.h"

enum { PHASES_MOST = 1024, PHASES_MOST_LABEL_RUNS = 1 << 20, NO_PHASE = -1 };

/* One row for each process. */
struct phase_series_row {
    int32_t process;
    uint64_t interval;
    bool counts_accesses;
    uint32_t stable_min;
    double threshold;
    uint32_t signature_bits, drop_bits;

    uint64_t intervals, saturated_intervals;
    uint64_t refused_intervals; /* would have founded a phase, had there not been PHASES_MOST */
    uint64_t left_over;         /* instructions after the last interval */
    uint64_t labels_every;      /* the labels are of intervals 0, this, twice this... */
    struct blob labels;         /* for each run of equal labels: the label plus 1, and its length */
};

/* A row for NO_PHASE, and then one for each phase in order. */
struct phase_row {
    int32_t process;
    int32_t phase;
    uint64_t intervals, entered;
    uint64_t instructions, flops, loads, stores, bytes_loaded, bytes_stored;
    int64_t representative;        /* an interval, or -1 for NO_PHASE */
    uint64_t vectors;              /* that have this label */
    int64_t representative_vector; /* or -1 */
    /* Triples over the process's rows of `phase_code`: how many to pass over, how many follow that
     * ran equally often in this phase, and how often. */
    struct blob executions;
};

/* The instructions that ran in any phase. */
struct phase_code_row {
    int32_t process;
    int32_t instruction;
};

/* One row for each process. */
struct phase_vectors_row {
    int32_t process;
    uint64_t span; /* intervals in each vector */
    uint64_t count;
    uint32_t blocks;
    /* For each vector: how many blocks it names, and for each its number, from 0, and the
     * instructions that ran in it. */
    struct blob vectors;
};

extern const struct table phase_series_table, phases_table, phase_code_table, phase_vectors_table;
extern const struct table *const phases_tables[];
