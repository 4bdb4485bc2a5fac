/* Measures this machine. docs/calibrate.md says how. */
#pragma once

#include "verdict/machine/machine.h"

struct calibration {
    struct machine machine; /* what was not measured is 0 */
    char doubts[4][400];    /* sentences on what may be wrong with it */
    size_t doubt_count;
};

/* On the CPUs that this process may use, or at most `most_threads` of them if that is not 0. */
int calibrate(size_t most_threads, struct calibration *result, struct error *error);
void calibration_write(const struct calibration *calibration, FILE *out);
