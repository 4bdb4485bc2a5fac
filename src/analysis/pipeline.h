/* Takes one process's event stream from a source, and runs the chosen analyses on it. The source
 * calls from one thread. Nothing here fails for good: when memory runs out, analyses are cut short
 * and their findings say so. */
#pragma once

#include "analysis/choice.h"

struct pipeline;

struct pipeline_setup {
    const struct choice *choice; /* these three must outlast the pipeline */
    struct budget *budget;
    struct resolver *resolver; /* may be NULL */
    /* How many threads may run analyses. With 0 or 1, a piece is analysed before its call returns.
     */
    unsigned workers;
    bool has_accesses; /* if not, analyses with NEEDS_ACCESSES are left out */

    /* Called on the source's thread after every interval of --phases; it must not call the
     * pipeline. May be NULL. */
    void (*on_interval)(void *context, int32_t phase);
    void *interval_context;
    /* One more consumer, such as a trace's writer, with its settings. May be NULL, and so may
     * its `collect`. */
    const struct analysis *extra;
    const void *extra_settings;
};

/* NULL if memory ran out. */
struct pipeline *pipeline_create(const struct pipeline_setup *setup);
void pipeline_destroy(struct pipeline *pipeline);
/* The enum analysis_needs of all its consumers. */
unsigned pipeline_needs(const struct pipeline *pipeline);

/* Code is described before pieces refer to it. Equal things get equal numbers. These return
 * TRACE_NONE if memory ran out, which ends the analyses. */

/* The pipeline fills in `function` and `is_entry`. `work` is what every run of it does. */
uint32_t pipeline_instruction(struct pipeline *pipeline,
                              const struct trace_instruction *instruction,
                              const struct trace_work *work);
uint32_t pipeline_site(struct pipeline *pipeline, uint32_t instruction, bool is_store);
uint32_t pipeline_block(struct pipeline *pipeline, const uint32_t *instructions, uint32_t count);
/* A copy that lasts as long as the pipeline, for a notice; or NULL. */
const char *pipeline_text(struct pipeline *pipeline, const char *text);
const struct trace_code *pipeline_code(const struct pipeline *pipeline);
/* False if the scope leaves the instruction out. The source then gives it no step or access. */
bool pipeline_is_in_scope(const struct pipeline *pipeline, uint32_t instruction);

enum {
    DRAFT_FULL = 1024,                                       /* accesses, steps or transfers */
    DRAFT_BURST = STRETCH_MAX - DRAFT_FULL - TRACE_OVERREAD, /* what one step may add to them */
    DRAFT_RARE_FULL = 256, /* holes, extras or notices; one step may add as many again */
};

/* The stretch that the source is writing. Its times start from 0. The source adds to it while no
 * list is full, and may scribble on TRACE_OVERREAD items past a list's end. */
struct draft {
    uint32_t time; /* the instructions in it; it is full at DRAFT_FULL << 10 */
    uint32_t access_count, step_count, transfer_count, hole_count, extra_count, notice_count;
    uint64_t *addresses;
    uint32_t *shapes, *sites, *times;
    struct trace_step *steps;
    struct trace_transfer *transfers;
    struct trace_holes *holes;
    struct trace_extra *extras;
    struct trace_notice *notices;
};

static inline bool draft_is_full(const struct draft *draft)
{
    return draft->access_count >= DRAFT_FULL || draft->step_count >= DRAFT_FULL ||
           draft->transfer_count >= DRAFT_FULL || draft->time >= DRAFT_FULL << 10 ||
           draft->hole_count >= DRAFT_RARE_FULL || draft->extra_count >= DRAFT_RARE_FULL ||
           draft->notice_count >= DRAFT_RARE_FULL;
}

/* Always the same struct. Its arrays change with each call below, which all flush it first. */
struct draft *pipeline_draft(struct pipeline *pipeline);
void pipeline_flush(struct pipeline *pipeline);

/* As `struct trace_loop`, but of any length, and the pipeline knows when it starts. A short loop
 * becomes part of the draft instead. It has at most DRAFT_BURST lanes. `work` is all that one
 * iteration does, or NULL for just its block's. */
void pipeline_loop(struct pipeline *pipeline, uint32_t block, uint64_t iterations,
                   const struct trace_lane *lanes, uint32_t lane_count,
                   const struct trace_work *work);

/* `thread` is the source's own name for it, which comes back in the findings. */
void pipeline_switch_thread(struct pipeline *pipeline, uint32_t thread);
void pipeline_end_thread(struct pipeline *pipeline);

/* For a source that has run `instructions` without showing them, before its first step. The
 * pipeline drops what is left of a slice's `skip`, and what follows its `length`. */
void pipeline_skip(struct pipeline *pipeline, uint64_t instructions);
/* Whether more input would change nothing: the slice is over, or all analyses are cut short. */
bool pipeline_is_done(const struct pipeline *pipeline);
/* The time so far. */
uint64_t pipeline_time(const struct pipeline *pipeline);

/* How many more instructions, or else accesses, the draft must get to complete the interval of
 * --phases: a flush at 0 calls `on_interval`. Before a slice it may be too few. UINT64_MAX if no
 * interval will end. */
uint64_t pipeline_interval_left(const struct pipeline *pipeline, bool *counts_accesses);
/* The label that an interval of instructions will get if this one, which is in no step yet, is its
 * last. It flushes the draft, and changes nothing else. */
int32_t pipeline_foresee_phase(struct pipeline *pipeline, uint32_t instruction);

/* Adds the findings so far, and a row in `analyses` for each, and seals them. More input may
 * follow. */
int pipeline_collect(struct pipeline *pipeline, struct findings *findings, struct error *error);
