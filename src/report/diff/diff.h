/* Compares two profiles by function and loop. docs/diff.md describes the matching and the limits.
 */
#pragma once

#include "report/report.h"

enum diff_scope { DIFF_TOTALS, DIFF_FUNCTIONS, DIFF_LOOPS, DIFF_SCOPES };

/* Percentages are kept as whole numbers, so that a limit is exact. */
enum { DIFF_WHOLE = 100 * 1000 * 1000, DIFF_MAX_LIMITS = 32 };

struct diff_limit {
    enum diff_scope scope;
    const char *key; /* a counter's, "calls" or "iterations" */
    uint64_t amount; /* a count, or parts of DIFF_WHOLE */
    bool is_relative;
};

struct diff_options {
    /* Of these, only the format, top, sort, exact, full_names and filter apply. */
    struct report_options report;
    ARRAY(struct diff_limit) limits;
    uint64_t ignored_share; /* of A's total, in parts of DIFF_WHOLE */
    bool limits_decreases, mixes_levels;
};

/* Fails if the options make no sense, whatever the profiles. */
int diff_check_options(const struct diff_options *options, struct error *error);

/* Formats with no place for sentences put them on `aside`, as do all for each limit that is passed.
 * Bad input is found before anything is written. */
int diff_write(const char *const paths[2], const struct diff_options *options, FILE *out,
               FILE *aside, bool *is_over_limit, struct error *error);
