/* Cuts the stream where the slice starts and ends, and where intervals end.
 *
 * A boundary is passed as soon as the stream reaches it. One that is counted in accesses lies just
 * after an access, so the instruction that made it is still under way, and its step falls in the
 * next interval. Thus no result depends on where the source ends its pieces. */
#include "analysis/pipeline/cut.h"
#include "analysis/pipeline/state.h"

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t time_after(uint64_t time, uint64_t length)
{
    return length && length < NEVER - time ? time + length : NEVER;
}

/* The next time at which something changes. */
static uint64_t next_stop(const struct pipeline *pipeline)
{
    return pipeline->stage == BEFORE_SLICE ? pipeline->slice_start
                                           : least(pipeline->slice_end, pipeline->interval_end);
}

void route_update_boundary(struct pipeline *pipeline)
{
    bool is_open = pipeline->stage == IN_SLICE && pipeline->has_thread;
    pipeline->next_boundary = is_open ? next_stop(pipeline) : 0;
}

void route_init(struct pipeline *pipeline)
{
    const struct slice *slice = &pipeline->setup.choice->slice;
    const struct consumer *pacer = pipeline->crew.pacer.members[0];
    if (pacer)
        pipeline->interval = pacer->analysis->interval_rule(pacer->context.settings);
    pipeline->is_slice = slice->region || slice->skip || slice->length;
    pipeline->knows_slice_start = !slice->region;
    pipeline->slice_start = slice->region ? 0 : slice->skip;
    pipeline->slice_end = pipeline->interval_end = pipeline->accesses_left = NEVER;
}

uint64_t route_clock(const struct pipeline *pipeline)
{
    return pipeline->stage == BEFORE_SLICE ? pipeline->slice_start
                                           : least(pipeline->time, pipeline->slice_end);
}

void route_fail(struct pipeline *pipeline)
{
    uint64_t time = route_clock(pipeline);
    if (pipeline->stage != AFTER_SLICE)
        crew_cut_short(&pipeline->crew, time);
    pipeline->slice_end = time;
    pipeline->has_failed = true;
    pipeline->stage = AFTER_SLICE;
    route_update_boundary(pipeline);
}

void route_announce_slice(struct pipeline *pipeline)
{
    if (!pipeline->is_slice || !pipeline->knows_slice_start || pipeline->has_announced_slice)
        return;
    pipeline->has_announced_slice = true;
    struct trace_event event = {EVENT_SLICE, pipeline->slice_start, pipeline->thread, -1};
    crew_take_event(&pipeline->crew, &event);
}

/* The slice is announced only before a piece, for until then the source may still move it. */
void route_event(struct pipeline *pipeline, enum event_kind kind, int32_t phase)
{
    bool is_early = pipeline->is_slice && !pipeline->has_announced_slice;
    struct trace_event event = {kind, is_early ? 0 : route_clock(pipeline), pipeline->thread,
                                phase};
    route_announce_growth(pipeline);
    crew_take_event(&pipeline->crew, &event);
}

static void begin_interval(struct pipeline *pipeline)
{
    struct interval_rule rule = pipeline->interval;
    pipeline->accesses_left = rule.counts_accesses ? rule.length : NEVER;
    pipeline->interval_end = rule.counts_accesses ? NEVER : time_after(pipeline->time, rule.length);
}

static void end_interval(struct pipeline *pipeline)
{
    struct consumer *pacer = pipeline->crew.pacer.members[0];
    int32_t phase;
    if (consumer_is_live(pacer) && pacer->analysis->end_interval(pacer->state, &phase)) {
        route_event(pipeline, EVENT_INTERVAL, phase);
        if (pipeline->setup.on_interval)
            pipeline->setup.on_interval(pipeline->setup.interval_context, phase);
    } else {
        team_cut_short(&pipeline->crew.pacer, pacer, pipeline->time);
        pipeline->interval = (struct interval_rule){0};
    }
    begin_interval(pipeline);
}

static void pass_boundaries(struct pipeline *pipeline)
{
    if (pipeline->stage == BEFORE_SLICE && pipeline->knows_slice_start &&
        pipeline->time >= pipeline->slice_start) {
        pipeline->stage = IN_SLICE;
        pipeline->slice_end =
            time_after(pipeline->slice_start, pipeline->setup.choice->slice.length);
        begin_interval(pipeline);
    }
    if (pipeline->stage == IN_SLICE) {
        if (pipeline->time == pipeline->interval_end || pipeline->accesses_left == 0)
            end_interval(pipeline);
        if (pipeline->time >= pipeline->slice_end)
            pipeline->stage = AFTER_SLICE;
    }
    route_update_boundary(pipeline);
}

/* A region's slice starts with the first instruction that the source shows. */
static void prepare_for_piece(struct pipeline *pipeline, bool has_instructions)
{
    pipeline->knows_slice_start |= has_instructions;
    threads_ensure_one(pipeline);
    route_announce_slice(pipeline);
    pass_boundaries(pipeline);
}

void pipeline_skip(struct pipeline *pipeline, uint64_t instructions)
{
    pipeline_flush(pipeline);
    if (pipeline->stage == IN_SLICE && pipeline->time == pipeline->slice_start &&
        !pipeline->has_announced_slice)
        pipeline->stage = BEFORE_SLICE; /* there have only been notices */
    pipeline->time += instructions;
    pipeline->knows_slice_start = true;
    if (pipeline->stage == BEFORE_SLICE && pipeline->time > pipeline->slice_start) {
        pipeline->slice_start = pipeline->time;
        pipeline->is_slice = true;
    }
    route_update_boundary(pipeline);
}

/* Analyses need the call stack and the objects that the slice starts with. */
static void pass_on_news(struct pipeline *pipeline, struct trace_stretch stretch)
{
    if (!stretch.transfer_count && !stretch.notice_count)
        return;
    struct draft *draft = &pipeline->draft;
    for (uint32_t i = 0; i < stretch.transfer_count; i++)
        draft->transfers[stretch.transfers - draft->transfers + i].time = 0;
    for (uint32_t i = 0; i < stretch.notice_count; i++)
        draft->notices[stretch.notices - draft->notices + i].time = 0;
    stretch.origin = pipeline->slice_start;
    stretch.start = stretch.end = 0;
    stretch.access_count = stretch.hole_count = stretch.step_count = stretch.extra_count = 0;
    crew_take_stretch(&pipeline->crew, &stretch);
}

static inline void pass_on(struct pipeline *pipeline, const struct trace_stretch *stretch)
{
    route_announce_growth(pipeline);
    if (pipeline->stage == IN_SLICE) {
        crew_take_stretch(&pipeline->crew, stretch);
        pipeline->accesses_left -= stretch->access_count;
    } else {
        pass_on_news(pipeline, *stretch);
    }
    pipeline->time = stretch->origin + stretch->end;
}

static bool is_empty(const struct trace_stretch *stretch)
{
    return stretch->start == stretch->end && !(stretch->access_count | stretch->transfer_count |
                                               stretch->extra_count | stretch->notice_count);
}

/* False if the stretch reaches no boundary. */
static bool find_boundary(const struct pipeline *pipeline, const struct trace_stretch *stretch,
                          uint32_t *offset, uint32_t *accesses)
{
    bool is_reached =
        pipeline->knows_slice_start && next_stop(pipeline) <= stretch->origin + stretch->end;
    *offset = is_reached ? next_stop(pipeline) - stretch->origin : stretch->end;
    *accesses = is_reached ? cut_accesses_until(stretch, *offset) : stretch->access_count;
    if (*accesses < pipeline->accesses_left)
        return is_reached;
    *accesses = pipeline->accesses_left;
    *offset = stretch->times[*accesses - 1] - 1;
    return true;
}

static void pass_on_in_parts(struct pipeline *pipeline, struct remainder *rest)
{
    const struct trace_stretch *stretch = &rest->stretch;
    uint32_t offset, accesses;
    struct cut cut;
    if (!pipeline->next_boundary)
        prepare_for_piece(pipeline, stretch->end || stretch->access_count);
    while (pipeline->stage != AFTER_SLICE && !is_empty(stretch)) {
        if (!find_boundary(pipeline, stretch, &offset, &accesses)) {
            pass_on(pipeline, stretch);
            break;
        }
        if (!cut_begin(&cut, rest, &pipeline->book, offset, accesses)) {
            route_fail(pipeline);
            break;
        }
        pass_on(pipeline, &cut.head);
        cut_end(&cut, rest);
        pass_boundaries(pipeline);
    }
    pipeline->time = stretch->origin + stretch->end;
}

static inline struct trace_stretch take_draft(struct draft *draft, uint64_t origin)
{
    struct trace_stretch stretch = {
        .origin = origin,
        .end = draft->time,
        .access_count = draft->access_count,
        .addresses = draft->addresses,
        .shapes = draft->shapes,
        .sites = draft->sites,
        .times = draft->times,
        .hole_count = draft->hole_count,
        .holes = draft->holes,
        .step_count = draft->step_count,
        .transfer_count = draft->transfer_count,
        .extra_count = draft->extra_count,
        .notice_count = draft->notice_count,
        .steps = draft->steps,
        .transfers = draft->transfers,
        .extras = draft->extras,
        .notices = draft->notices,
    };
    draft->time = draft->access_count = draft->step_count = draft->transfer_count = 0;
    draft->hole_count = draft->extra_count = draft->notice_count = 0;
    return stretch;
}

void pipeline_flush(struct pipeline *pipeline)
{
    struct draft *draft = &pipeline->draft;
    if (!(draft->time || draft->access_count || draft->transfer_count || draft->extra_count ||
          draft->notice_count))
        return;
    struct remainder rest = {take_draft(draft, pipeline->time), draft->steps, draft->holes};
    if (pipeline->time + rest.stretch.end < pipeline->next_boundary &&
        rest.stretch.access_count < pipeline->accesses_left)
        pass_on(pipeline, &rest.stretch);
    else
        pass_on_in_parts(pipeline, &rest);
}

uint64_t route_room(struct pipeline *pipeline, uint32_t period, uint32_t lane_count)
{
    if (!pipeline->next_boundary)
        prepare_for_piece(pipeline, true);
    if (pipeline->stage == AFTER_SLICE)
        return NEVER;
    uint64_t room = period ? (next_stop(pipeline) - pipeline->time) / period : NEVER;
    if (pipeline->interval.counts_accesses && lane_count)
        room = least(room, (pipeline->accesses_left - 1) / lane_count);
    return room;
}

void route_loop(struct pipeline *pipeline, const struct trace_loop *loop)
{
    if (pipeline->stage == IN_SLICE) {
        route_announce_growth(pipeline);
        crew_take_loop(&pipeline->crew, loop);
        pipeline->accesses_left -= loop->iterations * loop->lane_count;
    }
    pipeline->time += (uint64_t)loop->iterations * loop->period;
    if (pipeline->time >= pipeline->next_boundary)
        pass_boundaries(pipeline);
}

uint64_t pipeline_interval_left(const struct pipeline *pipeline, bool *counts_accesses)
{
    struct interval_rule rule = pipeline->interval;
    *counts_accesses = rule.counts_accesses;
    if (!rule.length || pipeline->stage == AFTER_SLICE)
        return NEVER;
    bool has_begun = pipeline->stage == IN_SLICE;
    uint64_t reached =
        rule.counts_accesses ? pipeline->draft.access_count : pipeline_time(pipeline);
    uint64_t end;
    if (rule.counts_accesses)
        end = has_begun ? pipeline->accesses_left : rule.length;
    else
        end = has_begun ? pipeline->interval_end : time_after(pipeline->slice_start, rule.length);
    return end > reached ? end - reached : 0;
}

int32_t pipeline_foresee_phase(struct pipeline *pipeline, uint32_t instruction)
{
    const struct consumer *pacer = pipeline->crew.pacer.members[0];
    pipeline_flush(pipeline);
    return pacer && consumer_is_live(pacer)
               ? pacer->analysis->foresee_phase(pacer->state, instruction)
               : -1;
}
