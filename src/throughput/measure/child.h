/* What runs in the child process: a trial of the kernel, one step at a time, and its timing. */
#pragma once

#include "throughput/measure/rig.h"
#include "throughput/measure/timing.h"

enum { CHILD_CHAIN_CYCLES = 100000 };

/* What the buffer holds, in the order in which they are tried. */
enum child_fill { FILL_REALS, FILL_ONES, FILL_POINTERS, FILL_ZEROS, CHILD_FILLS };

enum child_end { END_NONE, END_FINISHED, END_CACHE_FULL, END_STRAYED, END_NO_MEMORY, END_TOO_SLOW };

/* It lies in memory that both processes share. */
struct child_job {
    const struct rig *rig;
    enum child_fill fill;
    bool is_timed; /* the trial then follows the timing, to see that its addresses still hold */
    uint32_t trips;

    enum child_end end;
    uint32_t whole_trips, last_instruction;
    uint32_t runs[TIMING_MAX_INSTRUCTIONS], taken[TIMING_MAX_INSTRUCTIONS]; /* of each branch */
    uint32_t repeats;
    struct timing_round rounds[TIMING_ROUNDS];
};

/* Ends the process. */
__attribute__((noreturn)) void child_run(struct child_job *job);
