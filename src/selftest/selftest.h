/* Runs the hand-counted programs through this very `sonde`, and compares counts and output. */
#pragma once

#include "base/array.h"
#include "base/error.h"

enum selftest_outcome { SELFTEST_PASSED, SELFTEST_FAILED, SELFTEST_SKIPPED, SELFTEST_OUTCOMES };

struct selftest_result {
    const char *name; /* GROUP or GROUP/MEMBER */
    enum selftest_outcome outcome;
    struct error reason; /* empty if it passed */
};

typedef ARRAY(struct selftest_result) selftest_results;

/* Adds a result for every case. Fails only if there is nowhere to run them. */
int selftest_run(selftest_results *results, struct error *error);
