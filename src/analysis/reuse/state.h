/* One process's state, as far as reuse.c and collect.c share it. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/reuse/loops.h"

struct reuse_settings {
    uint64_t line_bytes;
    int accesses;    /* enum reuse_accesses */
    bool is_shared;  /* all threads have the first one's meter */
    uint64_t window; /* or 0 */
};

struct thread_state {
    struct reuse_meter meter;
    struct reuse_totals totals; /* up to its last turn */
    uint32_t tag;               /* as in struct reuse_tagged, at the end of that turn */
};

struct reuse_state {
    struct reuse_batch batch;
    struct reuse_shared shared;
    struct reuse_loops loops;
    struct analysis_context context;
    uint32_t site_count;

    TABLE(struct thread_state) threads;
    uint32_t thread_count, thread;
    TABLE(struct reuse_totals) phases; /* by label + 1 */
    /* The process's totals when the thread's turn began, and when the interval did. */
    struct reuse_totals turn_start, interval_start;
};

/* Adds what has been counted since `start`, which then moves on to now. */
void reuse_add_since(const struct reuse_state *state, struct reuse_totals *start,
                     struct reuse_totals *sum);
int reuse_collect(void *state, uint64_t time, struct findings *findings, struct error *error);
