/* Most processes are tiny. So pieces are analysed at once, on the source's thread, until the stream
 * has proved long; and for good if there is only one team or one worker. */
#include "analysis/pipeline/crew.h"

#include <stdlib.h>

enum {
    LONG_STREAM = 1 << 20, /* accesses and steps: some milliseconds of work */
    RESERVE_BYTES = 16 << 20,
};

static struct consumer *find_consumer(struct crew *crew, const struct analysis *analysis)
{
    for (unsigned i = 0; i < crew->consumer_count; i++)
        if (crew->consumers[i].analysis == analysis)
            return &crew->consumers[i];
    return NULL;
}

static struct team *team_for(struct crew *crew, const struct consumer *consumer)
{
    if (consumer->analysis->end_interval)
        return &crew->pacer;
    while (consumer->leader)
        consumer = consumer->leader;
    for (unsigned i = 0; i < crew->team_count; i++)
        if (crew->teams[i].members[0] == consumer)
            return &crew->teams[i];
    return &crew->teams[crew->team_count++];
}

static void enlist(struct crew *crew, const struct pipeline_setup *setup,
                   const struct analysis *analysis, const void *settings)
{
    unsigned needs = analysis_needs_with(analysis, settings);
    const struct consumer *leader = find_consumer(crew, analysis->follows);
    if (((needs & NEEDS_ACCESSES) && !setup->has_accesses) || (analysis->follows && !leader)) {
        crew->has_left_out = true;
        return;
    }
    struct consumer *consumer = &crew->consumers[crew->consumer_count++];
    consumer->analysis = analysis;
    consumer->leader = leader;
    consumer->context = (struct analysis_context){
        .settings = settings,
        .common = &setup->choice->common,
        .code = &crew->code,
        .budget = setup->budget,
        .resolver = setup->resolver,
    };
    crew->needs |= needs;
    team_join(team_for(crew, consumer), consumer);
}

static void create_state(struct crew *crew, struct consumer *consumer)
{
    consumer->context.has_phases = crew->pacer.count > 0;
    consumer->context.leader = consumer->leader ? consumer->leader->state : NULL;
    if (!consumer->leader || consumer->leader->state)
        consumer->state = consumer->analysis->create(&consumer->context);
    consumer->is_cut_short = !consumer->state;
}

void crew_init(struct crew *crew, const struct pipeline_setup *setup)
{
    crew->workers = setup->workers;
    crew->until_review = LONG_STREAM;
    for (size_t i = 0; all_analyses[i]; i++)
        if (setup->choice->settings[i])
            enlist(crew, setup, all_analyses[i], setup->choice->settings[i]);
    if (setup->extra)
        enlist(crew, setup, setup->extra, setup->extra_settings);
    for (unsigned i = 0; i < crew->consumer_count; i++)
        create_state(crew, &crew->consumers[i]);
}

void crew_free(struct crew *crew)
{
    pool_destroy(crew->pool);
    for (unsigned i = crew->consumer_count; i--;)
        if (crew->consumers[i].state)
            crew->consumers[i].analysis->destroy(crew->consumers[i].state);
    free(crew->reserve);
}

bool crew_is_live(const struct crew *crew)
{
    for (unsigned i = 0; i < crew->consumer_count; i++)
        if (consumer_is_live(&crew->consumers[i]))
            return true;
    return false;
}

/* The reserve is for when memory outside the budget runs out, such as that of the code's tables. It
 * is never touched: it holds address space, and costs no memory. */
static void equip_for_long_stream(struct crew *crew)
{
    crew->until_review = INT64_MAX;
    crew->reserve = malloc(RESERVE_BYTES);
    if (!crew->pool && crew->workers > 1 && crew->team_count > 1) {
        crew->pool = pool_create(crew->teams, crew->team_count, crew->workers);
        crew->parcel = crew->pool ? pool_parcel(crew->pool) : NULL;
    }
}

void crew_release_reserve(struct crew *crew)
{
    free(crew->reserve);
    crew->reserve = NULL;
    crew->until_review = LONG_STREAM;
}

static inline void count_volume(struct crew *crew, uint32_t volume)
{
    crew->until_review -= volume;
    if (crew->until_review < 0)
        equip_for_long_stream(crew);
}

static inline struct parcel *parcel_with_room(struct crew *crew)
{
    if (parcel_is_full(crew->parcel))
        crew->parcel = pool_send(crew->pool);
    return crew->parcel;
}

void crew_grow(struct crew *crew, const struct growth *growth)
{
    team_grow(&crew->pacer, growth);
    if (crew->parcel)
        parcel_add_growth(parcel_with_room(crew), growth);
    else
        for (unsigned i = 0; i < crew->team_count; i++)
            team_grow(&crew->teams[i], growth);
}

void crew_take_event(struct crew *crew, const struct trace_event *event)
{
    team_take_event(&crew->pacer, event);
    if (crew->parcel)
        parcel_add_event(parcel_with_room(crew), event);
    else
        for (unsigned i = 0; i < crew->team_count; i++)
            team_take_event(&crew->teams[i], event);
}

void crew_take_stretch(struct crew *crew, const struct trace_stretch *stretch)
{
    count_volume(crew, stretch->access_count + stretch->step_count + 1);
    team_take_stretch(&crew->pacer, stretch);
    if (crew->parcel)
        parcel_add_stretch(parcel_with_room(crew), stretch);
    else
        for (unsigned i = 0; i < crew->team_count; i++)
            team_take_stretch(&crew->teams[i], stretch);
}

void crew_take_loop(struct crew *crew, const struct trace_loop *loop)
{
    count_volume(crew, loop->iterations * loop->lane_count + 1);
    team_take_loop(&crew->pacer, loop);
    if (crew->parcel)
        parcel_add_loop(parcel_with_room(crew), loop);
    else
        for (unsigned i = 0; i < crew->team_count; i++)
            team_take_loop(&crew->teams[i], loop);
}

void crew_drain(struct crew *crew)
{
    if (crew->pool)
        crew->parcel = pool_drain(crew->pool);
}

void crew_cut_short(struct crew *crew, uint64_t time)
{
    crew_drain(crew);
    team_cut_short(&crew->pacer, crew->pacer.members[0], time);
    for (unsigned i = 0; i < crew->team_count; i++)
        team_cut_short(&crew->teams[i], crew->teams[i].members[0], time);
}
