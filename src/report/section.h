/* What one analysis adds to reports. Each has a folder of its own here and a line in
 * section_list.c.
 *
 * A section is absent unless its analysis ran in a process that the filters let through. Its views
 * (report/view.h) serve text, JSON and CSV. --by takes a view's name, or the section's, which
 * stands for all its views, and in CSV for its `csv_view`. The marks for an estimate, a slice, a
 * cut and threads' order are added to every format here; a section need not mention them. */
#pragma once

#include "profile/finding_table.h"
#include "report/view.h"

/* Columns that a section adds to one of the usual views. */
struct addition {
    const struct view_column *columns;
    /* Adds a cell for each. `function` is the profile's; for the totals, PROFILE_NONE. */
    void (*describe)(const struct content *content, int32_t function, struct row *row);
};

struct report_files;

/* A value of --format that is all one section's. Its notes go to standard error. */
struct section_format {
    const char *name;
    bool takes_prefix; /* -o names the beginning of several files */
    /* `out` is NULL if there is a prefix: use report_files_open() then. */
    int (*write)(const struct content *content, FILE *out, struct report_files *files,
                 struct error *error);
};

/* Opens the prefix followed by `suffix`. The files appear, and are closed, after `write`. */
int report_files_open(struct report_files *files, const char *suffix, FILE **out,
                      struct error *error);

struct section {
    const char *analysis; /* as in struct analysis: "working-set" */
    const char *name;     /* for --by, and of the object in JSON that holds its views */
    bool is_flat;         /* JSON has no such object: the views are at the top level */

    const struct view *const *views;      /* ends with NULL; names start with the section's */
    const struct view *csv_view;          /* NULL for the first that CSV has */
    const struct section_format *formats; /* ends with all zeros; or NULL */
    struct addition totals, functions;

    bool has_series;       /* some of it is only of `coverage.process`, which is then named */
    bool depends_on_order; /* of threads, and so is approximate if there were several */
    bool follows_threads;  /* it honours --thread, by section_selects_thread() */

    /* The state starts as zeros, and is released even after a failure. The tally is ready. */
    size_t state_size;
    int (*load)(const struct content *content, void *state, struct error *error);
    void (*release)(void *state);
    /* One whole line, or none, for the summary after a run, without "sonde: ". May be NULL. */
    void (*summarize)(const struct content *content, FILE *out);
};

/* What a section covers, after the filters. A mark is set if it holds for any of the processes. */
struct coverage {
    const struct section *section;
    void *state;
    bool *processes; /* for each of the profile's: it has the analysis, and is let through */
    size_t process_count;
    /* Whose series are shown: the first, or the longest of the programs that it ran by exec. */
    int32_t process;
    uint64_t start_time, end_time; /* of that one: the times after the first, up to the second */
    bool is_estimate, is_slice, is_cut_short, is_approximate;
};

/* NULL if the section is absent. One section may look at another's state, but not in `load`. */
const struct coverage *section_coverage(const struct content *content,
                                        const struct section *section);
void *section_state(const struct content *content, const struct section *section);

enum section_rows { OF_ALL_PROCESSES, OF_SERIES_PROCESS };

/* Gives `take` the table's rows of the covered processes. A row and its text and blobs last only
 * for the call. */
int section_read(const struct content *content, const struct section *section,
                 const struct table *table, enum section_rows which, finding_visitor *take,
                 void *context, struct error *error);

/* Whether --function and --module let one of the profile's `instructions` through. PROFILE_NONE
 * passes only if there is no such filter. */
bool section_selects_instruction(const struct content *content, int32_t instruction);
bool section_selects_thread(const struct content *content, int32_t thread);

/* For `load`: adds a sentence to the notes of every format. */
int section_note(const struct content *content, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Reports findings that contradict each other, and is -1. */
int section_damaged(const struct content *content, const char *fault, struct error *error);

/* For `put_text`: a view's table, without its title; and a wrapped, indented paragraph of any
 * text. False if memory ran out. */
bool section_put_table(const struct content *content, const struct view *view, size_t top,
                       FILE *out);
bool section_put_text(const struct content *content, FILE *out, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The six usual counts, for a row of a section. */
/* clang-format off */
#define WORK_COLUMNS                                                                               \
    {"instructions", "instr", SHOW_COUNT, NULL},                                                   \
    {"flops", "flops", SHOW_COUNT, NULL},                                                          \
    {"loads", NULL, SHOW_COUNT, NULL},                                                             \
    {"stores", NULL, SHOW_COUNT, NULL},                                                            \
    {"bytes_loaded", "loaded", SHOW_BYTES, NULL},                                                  \
    {"bytes_stored", "stored", SHOW_BYTES, NULL}
/* clang-format on */

/* Fills in WORK_COLUMNS, in their order. What a trace could not tell is left absent. */
void row_work(struct row *row, const struct content *content, const uint64_t counts[MAIN_COUNTERS]);

/* Part of the note that a series is only one process's. */
#define SECTION_ONE_PROCESS_WORDS "what is kept by process is shown for process"
