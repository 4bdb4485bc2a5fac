/* What the analyses found in one process, on its way into a profile.
 *
 * Findings are rows of tables that are described once (profile/tables_*.h), and then are written,
 * checked, merged and read by the same code. A row is a struct whose first field is `int32_t
 * process`, which is filled in later. A reference to an instruction or a thread is given as the
 * stream's number for it (stream/trace.h), and becomes a row of `instructions` or `threads` in the
 * profile. A function is named by any one of its instructions. Other numbers mean something only
 * within their process. */
#pragma once

#include "profile/finding_table.h"
#include "stream/segment.h"

struct findings;

/* NULL if memory ran out. */
struct findings *findings_create(void);
void findings_destroy(struct findings *findings);

/* Copies the row, with its text and blobs. Fails also if a value is out of its column's range. */
int findings_add(struct findings *findings, const struct table *table, const void *row,
                 struct error *error);
/* A sentence for the run's notes, on whatever is cut short, coarsened or doubtful. */
int findings_note(struct findings *findings, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Marks the analysis that is being collected as an estimate: it has sampled. */
void findings_mark_estimate(struct findings *findings);

/* The rest is for the pipeline. */

struct finding_scope {
    const char *analysis;
    uint64_t start_time, end_time; /* it saw the times after the first, up to the second */
    bool is_slice;
    bool is_cut_short; /* memory ran out at `end_time` */
    uint32_t thread_count;
};

/* Bracket one analysis's rows, and add its row to `analyses`. */
void findings_begin_analysis(struct findings *findings);
int findings_end_analysis(struct findings *findings, const struct finding_scope *scope,
                          struct error *error);

/* Asks where each instruction is that the rows refer to, and what the source calls each thread. */
struct finding_names {
    void *context;
    struct place (*place)(void *context, uint32_t instruction);
    uint32_t (*thread)(void *context, uint32_t thread);
};

/* After the last row: makes the findings independent of the stream. */
int findings_seal(struct findings *findings, const struct finding_names *names,
                  struct error *error);

/* What has been added. Before the seal, rows come as they were given, with a process of 0. */

int findings_visit(const struct findings *findings, const struct table *table,
                   finding_visitor *visit, void *context, struct error *error);
const profile_strings *findings_notes(const struct findings *findings);
const struct profile_analysis *findings_analyses(const struct findings *findings, size_t *count);

/* Sealed findings, and where they go in a profile. They can be stored any number of times. */
struct process_findings {
    const struct findings *findings;
    int32_t process;
    /* By the source's name for a thread. A row that refers to a thread without a row here, or with
     * PROFILE_NONE, is dropped. */
    const int32_t *thread_rows;
    size_t thread_count;
};

/* The places of the instructions that sealed findings refer to. */
typedef ARRAY(struct place) finding_places;
int findings_list_places(const struct findings *findings, finding_places *places,
                         struct error *error);

struct profile_writer;

/* Writes the rows, and adds to `profile.analyses`. `instruction_rows` has a row for each place that
 * findings_list_places() gives. Processes must come in order. */
int findings_store(const struct process_findings *stored, const int32_t *instruction_rows,
                   struct profile *profile, struct profile_writer *writer, struct error *error);
