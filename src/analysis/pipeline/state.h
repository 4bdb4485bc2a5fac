/* What the pipeline's files share. Pieces go from the source (pipeline.c, loops.c) through the
 * boundaries of the slice and the intervals (route.c) to the analyses (crew.c). */
#pragma once

#include "analysis/pipeline/code_book.h"
#include "analysis/pipeline/crew.h"

#define NEVER UINT64_MAX

enum stage { BEFORE_SLICE, IN_SLICE, AFTER_SLICE };

struct pipeline {
    struct crew crew;

    struct draft draft;
    uint64_t time; /* at which the draft starts */

    enum stage stage;
    /* A piece passes whole if it ends before this time, and has fewer accesses than these. Outside
     * the slice, and before a thread is announced, no piece does. */
    uint64_t next_boundary, accesses_left;
    uint64_t slice_start, slice_end, interval_end;
    struct interval_rule interval;
    bool is_slice;
    bool knows_slice_start, has_announced_slice;
    bool has_failed; /* the pipeline itself, as `book.error` tells, which ends all analyses */

    bool has_thread;
    uint32_t thread;
    ARRAY(uint32_t) thread_names;
    struct intern name_keys;
    ARRAY(uint32_t) thread_of_name; /* or TRACE_NONE once it has ended */

    struct code_book book;
    struct intern text_keys;
    ARRAY(char *) texts;
    struct pipeline_setup setup;
    struct draft_lists *lists;
};

/* route.c */

void route_init(struct pipeline *pipeline);
/* The time as analyses know it: it stands still outside the slice. */
uint64_t route_clock(const struct pipeline *pipeline);
void route_announce_slice(struct pipeline *pipeline);
/* Sends an event of the present time and thread. */
void route_event(struct pipeline *pipeline, enum event_kind kind, int32_t phase);
/* How many iterations can go to route_loop() before the next boundary; perhaps none. */
uint64_t route_room(struct pipeline *pipeline, uint32_t period, uint32_t lane_count);
void route_loop(struct pipeline *pipeline, const struct trace_loop *loop);
void route_update_boundary(struct pipeline *pipeline);
/* Ends all analyses. */
void route_fail(struct pipeline *pipeline);

static inline void route_announce_growth(struct pipeline *pipeline)
{
    if (pipeline->book.has_grown) {
        pipeline->book.has_grown = false;
        crew_grow(&pipeline->crew,
                  &(struct growth){code_book_sizes(&pipeline->book), route_clock(pipeline)});
    }
}

/* threads.c */

/* For a source that sends pieces without naming a thread. */
void threads_ensure_one(struct pipeline *pipeline);
