/* Turns a stored profile into something to read. docs/reports.md describes every output.
 * Whether writing to a stream succeeded is for the caller to check. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "tally/filter.h"

enum report_format { REPORT_TEXT, REPORT_JSON, REPORT_CSV };

#define REPORT_TOP_ALL SIZE_MAX

/* All zeros asks for the default text report. */
struct report_options {
    enum report_format format;
    ARRAY(const char *) views; /* by name; none for the format's default */
    size_t top;                /* rows of each table; 0 for the format's default */
    const char *sort;          /* a counter's key, "calls", "executions" or "name"; or NULL */
    bool exact, full_names;    /* for text */
    struct filter filter;
    const char *source_dir;
    ARRAY(const char *) region_times; /* paths */
};

/* Fails if the options make no sense, whatever the profile. */
int report_check_options(const struct report_options *options, struct error *error);

/* CSV has no place for sentences, so its notes go to `aside`, each a line starting "sonde: ".
 * Bad input is found before anything is written. */
int report_write(const char *profile_path, const struct report_options *options, FILE *out,
                 FILE *aside, struct error *error);

/* The few lines that follow a run, each starting "sonde: ". */
int report_summary(const char *profile_path, FILE *out, struct error *error);

/* The few lines that follow a merge: how evenly the ranks shared the work. */
int report_ranks_summary(const char *profile_path, FILE *out, struct error *error);
