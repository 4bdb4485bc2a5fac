/* An analysis and its followers, which take each piece one after the other, on one thread. */
#pragma once

#include "analysis/choice.h"

struct consumer {
    const struct analysis *analysis;
    struct analysis_context context;
    void *state; /* NULL if it could not be created */
    const struct consumer *leader;
    /* Once this is set it gets nothing more. Other threads may ask at any time. */
    _Atomic bool is_cut_short;
    uint64_t end_time; /* if it is cut short */
};

/* Tells that the code's tables have grown. */
struct growth {
    struct trace_sizes sizes;
    uint64_t time;
};

/* All zeros has no members. */
struct team {
    unsigned count;
    bool needs_expansion; /* a member takes no loops, and all must see the same pieces */
    struct consumer *members[MAX_ANALYSES + 1];
};

void team_join(struct team *team, struct consumer *consumer);
/* Also cuts short those that follow it, directly or not. */
void team_cut_short(struct team *team, struct consumer *consumer, uint64_t time);

void team_grow(struct team *team, const struct growth *growth);
void team_take_event(struct team *team, const struct trace_event *event);
void team_take_expanded(struct team *team, const struct trace_loop *loop);

static inline bool consumer_is_live(const struct consumer *consumer)
{
    return !atomic_load_explicit(&consumer->is_cut_short, memory_order_relaxed);
}

static inline void team_take_stretch(struct team *team, const struct trace_stretch *stretch)
{
    for (unsigned i = 0; i < team->count; i++) {
        struct consumer *member = team->members[i];
        if (consumer_is_live(member) && !member->analysis->take_stretch(member->state, stretch))
            team_cut_short(team, member, stretch->origin + stretch->start);
    }
}

static inline void team_take_loop(struct team *team, const struct trace_loop *loop)
{
    if (team->needs_expansion) {
        team_take_expanded(team, loop);
        return;
    }
    for (unsigned i = 0; i < team->count; i++) {
        struct consumer *member = team->members[i];
        if (consumer_is_live(member) && !member->analysis->take_loop(member->state, loop))
            team_cut_short(team, member, loop->start);
    }
}
