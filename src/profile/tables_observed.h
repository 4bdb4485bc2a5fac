/* The counts of a process that was fed from a trace, and what that trace could tell.
 *
 * Instructions with an encoding are stored as for a live run, in blocks, executions, edges and
 * sums. The rest are counted here. So are all accesses, since a trace need not show the ones that
 * an encoding promises. A counter that a source cannot tell is left out of reports. */
#pragma once

#include "profile/finding_table.h"

/* One for each such process. A live process has none. */
struct source_row {
    int32_t process;
    bool has_instructions; /* all that ran, and not only those with accesses */
    bool has_accesses;
    bool has_encodings; /* of some instructions at least; a report says how many had none */
    bool has_flow;      /* every instruction's kind is known, and so are branches and calls */
};

/* One for each thread and instruction that has any count. */
struct observed_row {
    int32_t process, thread, instruction;
    int32_t flow;                      /* enum isa_flow; FLOW_NEXT if it is unknown */
    uint64_t executions, taken, calls; /* as in profile_execution; 0 for what blocks hold */
    uint64_t loads, stores, bytes_loaded, bytes_stored;
};

extern const struct table sources_table, observed_table;
extern const struct table *const observed_tables[];
