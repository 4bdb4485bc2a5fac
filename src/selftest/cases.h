/* The hand-counted programs and their counts. The build writes the table from the cases of the
 * system tests, in tests/system/hand_counts.py. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct selftest_count {
    const char *function; /* or NULL for the totals */
    const char *key;      /* of the JSON report */
    int64_t value;
};

struct selftest_case {
    const char *name;                    /* GROUP or GROUP/MEMBER */
    const char *const *needs;            /* flags of /proc/cpuinfo, up to a NULL */
    const struct selftest_count *counts; /* up to one without a key */
};

/* A program is given one argument, with '+' for each case that it shall run and '-' for the rest.
 * Case n prints at n * slot_bytes. */
struct selftest_program {
    const char *name;
    size_t slot_bytes; /* 0 for a program that is one case, and takes no argument */
    size_t case_count;
    const struct selftest_case *cases;
};

/* Up to one without a name. */
extern const struct selftest_program selftest_programs[];
