/* Times a kernel on this machine, in a child process, without hardware counters. */
#pragma once

#include "throughput/kernel.h"

enum { TIMING_MAX_INSTRUCTIONS = 10000, TIMING_SECONDS = 10, TIMING_ROUNDS = 15 };

#define TIMING_NOISY 0.05 /* a spread */

struct timing {
    double cycles;  /* of an iteration */
    double spread;  /* between the quartiles of the rounds, over `cycles` */
    char note[600]; /* what to know of the figure, or "" */
};

/* Fails, with the reason, unless the model is that of this machine's core. */
int timing_check_host(const struct uarch *uarch, struct error *error);
/* For an x86 kernel. Fails, with the reason, if it cannot be timed. */
int timing_measure(const struct kernel *kernel, bool is_unrolled, struct timing *timing,
                   struct error *error);

/* The shortest times of one round, in any one unit. */
struct timing_round {
    double chain, shorter, longer;
};

/* The chain took `chain_cycles`, and the longer run had `more_iterations` than the shorter. */
struct timing timing_from_rounds(const struct timing_round rounds[TIMING_ROUNDS],
                                 double chain_cycles, double more_iterations);
