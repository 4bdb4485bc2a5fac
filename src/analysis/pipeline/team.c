#include "analysis/pipeline/team.h"

void team_join(struct team *team, struct consumer *consumer)
{
    team->members[team->count++] = consumer;
    team->needs_expansion |= !consumer->analysis->take_loop;
}

void team_cut_short(struct team *team, struct consumer *consumer, uint64_t time)
{
    for (unsigned i = 0; i < team->count; i++) {
        struct consumer *member = team->members[i];
        bool is_lost = member == consumer || (member->leader && !consumer_is_live(member->leader));
        if (is_lost && consumer_is_live(member)) {
            member->end_time = time;
            member->is_cut_short = true;
        }
    }
}

void team_grow(struct team *team, const struct growth *growth)
{
    for (unsigned i = 0; i < team->count; i++) {
        struct consumer *member = team->members[i];
        if (consumer_is_live(member) && member->analysis->grow &&
            !member->analysis->grow(member->state, &growth->sizes))
            team_cut_short(team, member, growth->time);
    }
}

void team_take_event(struct team *team, const struct trace_event *event)
{
    for (unsigned i = 0; i < team->count; i++) {
        struct consumer *member = team->members[i];
        if (consumer_is_live(member) && member->analysis->take_event &&
            !member->analysis->take_event(member->state, event))
            team_cut_short(team, member, event->time);
    }
}

static bool take_part_of_loop(void *context, const struct trace_stretch *stretch)
{
    struct team *team = context;
    team_take_stretch(team, stretch);
    return consumer_is_live(team->members[0]);
}

void team_take_expanded(struct team *team, const struct trace_loop *loop)
{
    if (consumer_is_live(team->members[0]))
        loop_expand(loop, team, take_part_of_loop);
}
