/* From timed rates to a machine's figures. */
#pragma once

#include "verdict/machine/machine.h"

#include <stddef.h>

/* The two best rounds of one measurement, as rates. */
struct calibrate_best {
    double first, second;
};

void calibrate_best_add(struct calibrate_best *best, double rate);
/* Whether no other round came near the best, so that it may not be the machine's best either. */
bool calibrate_best_is_lone(const struct calibrate_best *best);

/* Sorts the values, of which there is at least one. */
double calibrate_median(double *values, size_t count);

/* A sweep that reads so many bytes again and again, at so many a second. */
struct calibrate_sweep {
    double bytes, rate;
};

/*
 * The bytes of L3 that one thread can use, and the rate of memory alone. The sweeps come in rising
 * order: the first fits L3, the last is far larger, and there are at most CALIBRATE_MOST_SWEEPS.
 */
enum { CALIBRATE_MOST_SWEEPS = 16 };
struct calibrate_sweep calibrate_usable_cache(const struct calibrate_sweep *sweeps, size_t count,
                                              double reported_bytes);
