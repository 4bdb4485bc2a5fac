/* Turns a stored profile into something to read. docs/reports.md describes every output.
 * Whether writing to a stream succeeded is for the caller to check. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "tally/filter.h"

struct profile_reader;

enum report_format { REPORT_TEXT, REPORT_JSON, REPORT_CSV, REPORT_OF_SECTION, REPORT_WHOLE };

#define REPORT_TOP_ALL SIZE_MAX

/* All zeros asks for the default text report. */
struct report_options {
    enum report_format format;
    const char *format_name;   /* for REPORT_OF_SECTION and REPORT_WHOLE */
    const char *prefix;        /* of the files to write, if report_takes_prefix(); or NULL */
    size_t width;              /* of the terminal, or 0 */
    ARRAY(const char *) views; /* by name; none for the format's default */
    size_t top;                /* rows of each table; 0 for the format's default */
    const char *sort;          /* a counter's key, "calls", "executions" or "name"; or NULL */
    bool exact, full_names;    /* for text */
    struct filter filter;
    uint64_t cache_bytes; /* for which --reuse's misses are attributed; 0 for its default */
    const char *source_dir;
    ARRAY(const char *) region_times; /* paths */
    const char *arch;                 /* the core that loops are judged for, or NULL */
    const char *machine;              /* the path of a machine file, or NULL */

    bool skips_absent_views;       /* rather than failing, if the profile lacks one of `views` */
    struct profile_reader *reader; /* if set, the profile is open already, and stays so */
};

/* Sets the format by its name. */
int report_choose_format(struct report_options *options, const char *name, struct error *error);
/* Whether the format can write several files, whose names begin alike. */
bool report_takes_prefix(const struct report_options *options);
/* A view that gives JSON this top-level key, if any does. */
const char *report_view_of_key(const char *key);
/* Lists each analysis's views, for the help. */
void report_put_section_views(FILE *out);

/* Fails if the options make no sense, whatever the profile. */
int report_check_options(const struct report_options *options, struct error *error);

/* Fails if writing to `path` would destroy the profile. */
int report_check_output(const char *path, const char *profile_path, struct error *error);

/* Only text and JSON have a place for sentences. Other formats' notes go to `aside`, each a line
 * starting "sonde: ". Bad input is found before anything is written. */
int report_write(const char *profile_path, const struct report_options *options, FILE *out,
                 FILE *aside, struct error *error);

/* The few lines that follow a run, each starting "sonde: ". */
int report_summary(const char *profile_path, FILE *out, struct error *error);

/* The few lines that follow a merge: how evenly the ranks shared the work. */
int report_ranks_summary(const char *profile_path, FILE *out, struct error *error);
