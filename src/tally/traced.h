/* What processes that were fed from traces add to a tally, and what they leave unknown. */
#pragma once

#include "profile/reader.h"
#include "profile/tables_observed.h"
#include "tally/code.h"

struct tally;

/* An observed row can add only to the first counters. */
enum { OBSERVED_COUNTERS = COUNTER_SYSTEM_CALLS + 1 };

struct observed_sum {
    uint64_t values[OBSERVED_COUNTERS];
    uint64_t calls;
    bool stands_alone; /* it has counts, and no instruction of a block carries them */
};

/* All zeros if the profile has no such process. */
struct traced {
    const struct source_row **sources; /* for each process; NULL for a live one */
    struct observed_sum *sums;         /* for each of the profile's `instructions` */
    int32_t *sum_of_code;              /* for each instruction of a block, or PROFILE_NONE */
    struct observed_sum total;
};

/* In this order: before the pass over the rows, after it, and after the totals. */
int traced_read_sources(struct tally *tally, struct error *error);
int traced_read_counts(struct tally *tally, struct error *error);
void traced_find_unknowns(struct tally *tally);
void traced_free(struct traced *traced);

static inline bool traced_has_process(const struct traced *traced, int32_t process)
{
    return traced->sources && traced->sources[process];
}

bool traced_selects(const struct tally *tally, const struct observed_row *row);
void traced_add_row(const struct observed_row *row, uint64_t values[OBSERVED_COUNTERS]);
void traced_add_sum(const struct observed_sum *observed, struct counters *sum);
/* Takes back the accesses that facts_add() added, since the trace's own count instead. */
void traced_drop_accesses(const struct facts *facts, uint64_t executions, uint64_t units,
                          struct counters *sum);
