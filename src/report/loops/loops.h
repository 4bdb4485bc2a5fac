/* The loops of a report: joined with the analyses, and judged. docs/hot-loops.md defines the
 * figures. With NEEDS_LOOPS they are in `content->loops`, which is NULL if no code is known. */
#pragma once

#include "profile/tables_patterns.h"
#include "report/section.h"
#include "verdict/judge/judge.h"
#include "verdict/loops/paths.h"

/* What a loop did to one data object. */
struct loop_object {
    const char *name; /* "main (spmv.c:31)", a variable, "(stack)" */
    const char *kind; /* "heap", "global" ... */
    uint64_t size;    /* its peak of live bytes, or 0 */
    uint64_t accesses, bytes, l1_misses;
};

/* A region's predicted time, with those nested in it, beside the time of a native run. */
struct timed_region {
    const struct region_row *region;
    double predicted_seconds;
    double native_seconds; /* 0 if --region-times has none */
    double memory_bytes;   /* to and from memory; 0 if unknown */
};

/* A loop; or, if `body->depth` is 0, what a function has outside loops. */
struct shown_loop {
    const struct loop_body *body;
    const struct shown_loop *parent; /* or NULL */
    size_t number;                   /* from 1, in the order of its list: the id in every format */
    const char *function, *module;
    uint64_t address;    /* of the header, in the module */
    const char *file;    /* of the back branch, or NULL */
    int32_t line;        /* or 0 */
    const char *inlined; /* the inlined function that the line is in, or NULL */
    enum work work;

    /* The counts, sites and `place` are always there; `core` only if `is_judged`. */
    struct judge_evidence evidence;
    /* If not `is_judged`, only `knows_traffic`, `bytes` and `intensity` mean anything. */
    struct judge_verdict verdict;
    bool is_judged;
    double cycles_per_iteration; /* of the executed paths, with every access in L1 */
    double share; /* of the predicted time, or of instructions without one; 0 in a run-time */

    const struct loop_path *paths; /* the heaviest first */
    size_t path_count;
    double path_coverage; /* their part of its instructions; the rest is taken to be like them */

    double analysed_share; /* of its accesses, if `evidence.is_scaled`; it may exceed 1 */
    uint64_t pattern_accesses[PATTERN_CLASSES];
    const struct loop_object *objects; /* by falling bytes */
    size_t object_count;
    const struct timed_region *region; /* the innermost timed one that holds it, or NULL */
    double seconds_in_region;
};

typedef ARRAY(struct shown_loop *) shown_loop_list;

struct shown_loops {
    struct loop_forest forest;
    struct loop_paths paths;
    struct shown_loop *all; /* by body */
    /* By falling share. Loops of the MPI and OpenMP run-times, which mostly wait, come last. */
    shown_loop_list loops, outside;

    struct machine machine;
    char machine_text[512]; /* machine_describe() */
    size_t host_count;      /* `machine` has the threads and the rates of so many together */
    struct uarch *uarch;    /* NULL if the code is not a processor's: nothing is judged then */
    char arch_source[256];  /* why that core: "from --arch", "the profile's host" ... */

    double seconds;       /* the predicted time of the program's own work */
    double outside_share; /* of code in no loop */
    bool has_traffic;
    bool has_cache, has_reuse, has_patterns, has_objects; /* which analyses had a part */
    ARRAY(struct timed_region) regions;                   /* like the content's region names */

    /* What the above points into. */
    ARRAY(struct judge_site) sites;
    ARRAY(struct loop_object) objects;
    uint64_t *curves;
    profile_strings strings;
};

#define LOOPS_NEED_CODE                                                                            \
    "the trace lacks instructions, or their encodings, which 'sonde analyze --binary' can supply"

/* Comes after the sections. */
int shown_loops_load(struct content *content, struct error *error);
void shown_loops_free(struct shown_loops *loops);

/* The sentence, advice and caveats of a loop that `is_judged`. */
void shown_loop_explain(const struct shown_loops *loops, const struct shown_loop *loop,
                        struct judge_words *words);

/* The port table of one of its `paths`; needs `uarch`. Free it with path_prediction_free(). */
static inline int shown_loop_predict(const struct shown_loops *loops, const struct loop_path *path,
                                     struct path_prediction *result, struct error *error)
{
    return loop_path_predict(result, loops->uarch, &loops->forest, &loops->paths, path, error);
}

/* The source lines of a loop's own instructions, by file and line. Inlined code has its own. */
struct loop_line {
    int32_t file, line; /* the profile's file; PROFILE_NONE and 0 for code without a line */
    uint64_t instructions;
};

typedef ARRAY(struct loop_line) loop_lines;

/* Replaces what `lines` holds. False if memory ran out. */
bool shown_loop_lines(const struct shown_loops *loops, const struct shown_loop *loop,
                      loop_lines *lines);

/* Sentences on what the predictions assume for want of an analysis; NULL if there is nothing. */
const char *shown_loops_assumption(const struct shown_loops *loops);

/* Whether the section has a part in the loops' figures. */
bool shown_loops_use(const struct section *section);

extern const struct view view_loops, view_outside_loops, view_prediction, view_region_rates;
extern const struct view view_verdicts, view_loop_details; /* text only */
