/* Splits a tally's total into rows. A row only lists its members, which are instructions or
 * threads, and its counters are added up on demand: stored, they would take a kilobyte a row.
 * The instructions of blocks come first, and then those that only traces have shown. */
#pragma once

#include "tally/tally.h"

/* Beside each kind is what a row's `subject` and `detail` are. */
enum breakdown_kind {
    BY_MODULE,      /* module */
    BY_FUNCTION,    /* function */
    BY_LOCATION,    /* function, and location or PROFILE_NONE */
    BY_SOURCE_LINE, /* file and line, over all functions; or PROFILE_NONE and 0 */
    BY_BLOCK,       /* block */
    BY_OPCODE,      /* opcode */
    BY_THREAD,      /* thread; this and the next two need TALLY_THREADS */
    BY_PROCESS,     /* process */
    BY_RANK,        /* rank or PROFILE_NONE */
    BREAKDOWN_KINDS
};

struct breakdown_row {
    int32_t subject, detail;
    size_t first_member, member_count;
};

struct breakdown {
    const struct tally *tally;
    enum breakdown_kind kind;
    ARRAY(struct breakdown_row) rows; /* by rising subject and detail */
    uint32_t *members;
};

/* Code that did not run has no row; a thread has one if the filter lets it through. */
int breakdown_make(const struct tally *tally, enum breakdown_kind kind, struct breakdown *breakdown,
                   struct error *error);
void breakdown_free(struct breakdown *breakdown);

void breakdown_counters(const struct breakdown *breakdown, size_t row, struct counters *counters);
/* For threads, processes and ranks: without the MPI and OpenMP run-times. */
void breakdown_own_counters(const struct breakdown *breakdown, size_t row, struct counters *own);
/* For functions. */
uint64_t breakdown_calls(const struct breakdown *breakdown, size_t row);
