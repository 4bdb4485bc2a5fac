/* From a profile's rows to counts.
 *
 * Every counter is linear in a block's executions and an instruction's sums. One pass over the
 * rows therefore adds those up by block and instruction, and any breakdown by code follows later
 * without another pass. Only threads and regions need their counters filled in row by row.
 *
 * The totals are checked for overflow. Every other figure is a part of a total, so it is safe. */
#pragma once

#include "profile/reader.h"
#include "tally/code.h"
#include "tally/filter.h"
#include "tally/traced.h"
#include "tally/work.h"

/* The counters that every row of every report has. They come first in enum counter. */
enum { MAIN_COUNTERS = COUNTER_BYTES_STORED + 1 };

enum { SUM_KINDS = PROFILE_MEMCPY_BYTES + 1 };

/* What costs time for each row, and so is gathered only on request. */
enum tally_part { TALLY_THREADS = 1, TALLY_REGIONS = 2, TALLY_EDGES = 4 };

struct tally_block {
    uint64_t executions, taken, calls;
    uint64_t traced_executions; /* the part that was fed from traces */
};

struct tally_sums {
    uint64_t amounts[SUM_KINDS];
    uint64_t traced_units;
};

struct tally_edge {
    int32_t source, target;
    uint64_t count;
};

/* All of it is after filtering. */
struct tally {
    struct profile_reader *reader;
    const struct profile *profile;
    const char *path;
    struct code code;
    struct selection selection;
    enum work *function_work;

    struct counters total, by_work[WORK_COUNT];
    struct tally_block *blocks;
    ARRAY(struct tally_sums) sums; /* the first is zeros */
    uint32_t *sums_of_instruction;
    struct traced traced;

    /* What a trace among the processes could not tell. Such figures must not be shown. */
    bool lacks[COUNTER_COUNT];
    bool lacks_calls, lacks_code;

    struct counters *thread_own, *thread_runtime; /* TALLY_THREADS */
    struct counters *regions;       /* TALLY_REGIONS: exclusive, indexed like selection.regions */
    ARRAY(struct tally_edge) edges; /* TALLY_EDGES: by source, then by falling count */
};

/* `reader` and `path` (for messages) must outlive the tally, which starts as all zeros and must be
 * freed even after a failure. `parts` is a set of enum tally_part. */
int tally_compute(struct tally *tally, struct profile_reader *reader, const char *path,
                  const struct filter *filter, unsigned parts, struct error *error);
void tally_free(struct tally *tally);

/* The edges that leave a block. */
const struct tally_edge *tally_successors(const struct tally *tally, int32_t block, size_t *count);

static inline bool tally_has_runtime(const struct tally *tally)
{
    return tally->by_work[WORK_OWN].values[COUNTER_INSTRUCTIONS] !=
           tally->total.values[COUNTER_INSTRUCTIONS];
}

/* Whether reports of this level have the counter at all, known or not. */
static inline bool tally_has_counter(const struct tally *tally, enum counter counter)
{
    return !counter_is_ir_only(counter) || profile_is_ir(tally->profile);
}

/* What rows are ranked by unless the user says: instructions, or loads if those are unknown. */
static inline enum counter tally_leading_counter(const struct tally *tally)
{
    return tally->lacks[COUNTER_INSTRUCTIONS] ? COUNTER_LOADS : COUNTER_INSTRUCTIONS;
}

uint64_t tally_group_sum(const struct counters *counters, enum counter_group group);

/* The rest is for the other files of this folder. */

struct counters *tally_thread_counters(const struct tally *tally, int32_t thread, int32_t function);
bool tally_selects(const struct tally *tally, int32_t thread, int32_t region, int32_t block);
/* Each of these adds to `sum`: all that an instruction did, or what one row stands for. */
void tally_add_instruction(const struct tally *tally, size_t instruction, struct counters *sum);
void tally_add_execution(const struct tally *tally, const struct profile_execution *row,
                         struct counters *sum);
void tally_add_sum(const struct tally *tally, const struct profile_sum *row, struct counters *sum);
/* Reports that the sum of `what` does not fit, and returns -1. */
int tally_overflow(const struct tally *tally, const char *what, struct error *error);
