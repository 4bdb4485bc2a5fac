/* The analyses of one process, and the threads that they run on. Only the source's thread calls
 * these. */
#pragma once

#include "analysis/pipeline.h"
#include "analysis/pipeline/pool.h"

struct crew {
    /* Other threads read these, so they keep away from what changes with every piece. */
    _Alignas(64) struct trace_code code;
    struct consumer consumers[MAX_ANALYSES + 1];
    unsigned consumer_count;
    struct team teams[MAX_ANALYSES + 1];

    /* The analysis that ends intervals, if there is one. It stays on the source's thread. */
    _Alignas(64) struct team pacer;
    unsigned team_count, workers;
    unsigned needs;
    bool has_left_out; /* analyses, for want of accesses */

    int64_t until_review; /* accesses and steps, until the stream counts as long */
    void *reserve;
    struct pool *pool;
    struct parcel *parcel; /* NULL while pieces are analysed at once */
};

/* `crew` is all zeros. An analysis that cannot be created is cut short from the start. */
void crew_init(struct crew *crew, const struct pipeline_setup *setup);
void crew_free(struct crew *crew);
bool crew_is_live(const struct crew *crew);

void crew_grow(struct crew *crew, const struct growth *growth);
void crew_take_event(struct crew *crew, const struct trace_event *event);
void crew_take_stretch(struct crew *crew, const struct trace_stretch *stretch);
void crew_take_loop(struct crew *crew, const struct trace_loop *loop);

/* Returns when all analyses have had everything so far. */
void crew_drain(struct crew *crew);
void crew_cut_short(struct crew *crew, uint64_t time);
/* Frees the memory that was set aside for collecting the findings. */
void crew_release_reserve(struct crew *crew);
