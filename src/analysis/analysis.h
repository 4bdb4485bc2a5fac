/* What every analysis of the event stream (stream/trace.h) is. Each has a folder of its own here,
 * tables of findings in profile/, a section in report/, and a line in analysis/list.c.
 *
 * There is one state for each analysis and process. Calls on a state come one at a time, in the
 * stream's order, though perhaps on different threads. */
#pragma once

#include "analysis/budget.h"
#include "analysis/resolver.h"
#include "profile/findings.h"
#include "stream/trace.h"

/* What a source need not supply unless an analysis asks. */
enum analysis_needs {
    NEEDS_TRANSFERS = 1,
    NEEDS_NOTICES = 2,
    NEEDS_FUNCTIONS = 4,
    NEEDS_WORK = 8,
    NEEDS_ACCESSES = 16, /* without these, the analysis has nothing to say */
    NEEDS_LOCALS = 32,   /* NOTICE_LOCAL */
};

struct analysis_option {
    const char *name;     /* without the dashes */
    const char *argument; /* as the help calls it, or NULL for a flag */
    const char *help;     /* ends with the default in brackets */
    /* `text` is NULL for a flag. The message need not name the option. */
    int (*take)(void *settings, const char *text, struct error *error);
};

/* The machine and the options that concern all analyses. */
struct analysis_common {
    bool samples;       /* --sample */
    bool avoids_tuning; /* --no-tuning: use only the portable code */
    /* The host's caches, if an analysis that is chosen has `needs_host`. */
    const struct profile_cache *caches;
    size_t cache_count;
};

/* All of this outlasts the state. */
struct analysis_context {
    const void *settings;
    const struct analysis_common *common;
    const struct trace_code *code;
    struct budget *budget;
    struct resolver *resolver; /* NULL if there are no symbols */
    void *leader;              /* the state of the analysis that this one follows */
    bool has_phases;           /* EVENT_INTERVAL will come */
};

/* Where the intervals of --phases end. */
struct interval_rule {
    uint64_t length;
    bool counts_accesses; /* rather than instructions */
};

struct analysis {
    const char *name; /* also its option, such as "working-set" */
    const char *help;
    const struct analysis_option *options; /* ends with all zeros; or NULL */
    size_t settings_size;
    const void *default_settings; /* settings are plain bytes, and own nothing */
    /* Refuses impossible settings before the run, and fills in those left open. May be NULL. */
    int (*settle)(void *settings, const struct analysis_common *common, struct error *error);
    unsigned needs;
    unsigned (*further_needs)(const void *settings); /* may be NULL */
    bool needs_host;
    bool is_apart; /* --all does not choose it */
    /* If set, that analysis is chosen too. It takes each piece just before this one does. */
    const struct analysis *follows;

    /* Must be cheap, since a run may have thousands of processes. NULL if memory ran out. */
    void *(*create)(const struct analysis_context *context);
    void (*destroy)(void *state);

    /* These return false if memory ran out. The state then gets no more, but is still collected,
     * so it must stay sound. All but `take_stretch` may be NULL. */
    bool (*grow)(void *state, const struct trace_sizes *sizes); /* before such numbers appear */
    bool (*take_stretch)(void *state, const struct trace_stretch *stretch);
    /* Without this, loops come as stretches. loop_expand() serves for the cases it leaves. */
    bool (*take_loop)(void *state, const struct trace_loop *loop);
    bool (*take_event)(void *state, const struct trace_event *event);

    /* Adds the rows for the stream so far, as if it ended at `time`. More pieces may follow, for
     * this may be a snapshot. Uses malloc for what it needs meanwhile, as the budget may be spent.
     */
    int (*collect)(void *state, uint64_t time, struct findings *findings, struct error *error);

    /* Only for the analysis that labels intervals. It runs on the source's thread, and gets pieces
     * that are cut at the intervals' ends. `end_interval` returns false if memory ran out. */
    struct interval_rule (*interval_rule)(const void *settings);
    bool (*end_interval)(void *state, int32_t *phase);
    /* What `end_interval` would answer after one more instruction. Changes nothing. */
    int32_t (*foresee_phase)(void *state, uint32_t instruction);
};

/* Its enum analysis_needs under these settings. */
static inline unsigned analysis_needs_with(const struct analysis *analysis, const void *settings)
{
    bool counts_accesses =
        analysis->interval_rule && analysis->interval_rule(settings).counts_accesses;
    return analysis->needs | (analysis->further_needs ? analysis->further_needs(settings) : 0) |
           (counts_accesses ? NEEDS_ACCESSES : 0);
}

/* Gives `take` the loop as stretches, until it returns false. */
bool loop_expand(const struct trace_loop *loop, void *state,
                 bool (*take)(void *state, const struct trace_stretch *stretch));
