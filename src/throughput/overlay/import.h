/* Adds the results of benchmarks to an overlay. */
#pragma once

#include "throughput/overlay/user_model.h"

struct import_result {
    struct shape pattern;
    enum overlay_field field;
    double cycles; /* as measured */
    unsigned line; /* or 0 */
    enum { IMPORT_ADDED, IMPORT_KNOWN, IMPORT_REJECTED, IMPORT_OUTCOMES } outcome;
};

struct import {
    const char *name; /* of the file that the lines are in */
    bool overwrites;  /* a result that conflicts with a stored value replaces it */
    ARRAY(struct import_result) results;
    size_t counts[IMPORT_OUTCOMES];
};

/* The 5% rule: the whole number, or for a throughput also 1/n, that is near; or else -1. */
double import_snap(double cycles, enum overlay_field field);

/* Appends the results in the output of asmbench, or else of ibench. */
int import_read(struct import *import, const char *path, bool is_asmbench, enum uarch_isa isa,
                struct error *error);
/* Sets each outcome, and writes the overlay if anything is added. A conflict writes nothing. */
int import_store(struct import *import, struct user_model *model, struct error *error);
