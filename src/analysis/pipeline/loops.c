/* Turns a source's loop into pieces that keep the limits and promises of stream/trace.h. Iterations
 * that cannot be part of such a piece, or are too few to be worth one, are written to the draft. */
#include "analysis/pipeline/state.h"

/* Below this, a loop and the stretch that it interrupts cost analyses more than its accesses. */
enum { LEAST_ITERATIONS = 12 };

static uint32_t clipped(uint64_t address, uint32_t shape)
{
    return shape_size(shape) - 1 > ~address ? (shape & ~SHAPE_SIZE) | (uint32_t)-address : shape;
}

static void write_accesses(struct draft *draft, const struct trace_loop *loop, uint64_t iteration)
{
    const uint32_t first = draft->access_count, time = draft->time, count = loop->lane_count;
    uint64_t *addresses = draft->addresses + first;
    uint32_t *shapes = draft->shapes + first, *sites = draft->sites + first;
    uint32_t *times = draft->times + first;
    for (uint32_t l = 0; l < count; l++) {
        struct trace_lane lane = loop->lanes[l];
        addresses[l] = lane.address + iteration * lane.stride;
        shapes[l] = clipped(addresses[l], lane.shape);
        sites[l] = lane.site;
        times[l] = time + (loop->period ? lane.time : 1);
    }
    draft->access_count = first + count;
}

static void write_extra(struct draft *draft, const struct trace_work *work, uint32_t time)
{
    uint32_t count = draft->extra_count;
    if (!count || draft->extras[count - 1].time != time)
        draft->extras[draft->extra_count++] = (struct trace_extra){.time = time};
    struct trace_extra *extra = &draft->extras[draft->extra_count - 1];
    trace_work_add(&extra->work, work, 1);
    extra->units++;
}

/* What an iteration does beyond its block's work, if anyone wants to know. */
static inline bool find_extra(const struct pipeline *pipeline, const struct trace_loop *loop,
                              struct trace_work *extra)
{
    if (!(pipeline->crew.needs & NEEDS_WORK))
        return false;
    *extra = loop->work;
    if (loop->period)
        trace_work_add(extra, &pipeline->book.block_work.items[loop->block], -1);
    return extra->flops | extra->loads | extra->stores | extra->bytes_loaded | extra->bytes_stored;
}

static void write_to_draft(struct pipeline *pipeline, const struct trace_loop *loop,
                           uint64_t iterations)
{
    struct draft *draft = &pipeline->draft;
    struct trace_work extra = {0};
    bool has_extra = find_extra(pipeline, loop, &extra);
    if (draft_is_full(draft))
        pipeline_flush(pipeline);
    for (uint64_t i = 0; i < iterations; i++) {
        write_accesses(draft, loop, i);
        draft->time += loop->period;
        if (loop->period)
            draft->steps[draft->step_count++] = (struct trace_step){loop->block, draft->time};
        if (has_extra)
            write_extra(draft, &extra, draft->time + !loop->period);
        if (draft_is_full(draft))
            pipeline_flush(pipeline);
    }
}

static inline bool wraps(const struct trace_loop *loop)
{
    bool is_wrapping = false;
    for (const struct trace_lane *lane = loop->lanes; lane < loop->lanes + loop->lane_count;
         lane++) {
        __int128 last = lane->address + (__int128)lane->stride * (loop->iterations - 1);
        uint64_t highest = lane->stride < 0 ? lane->address : (uint64_t)last;
        is_wrapping |= (last >> 64) != 0 || shape_size(lane->shape) - 1 > ~highest;
    }
    return is_wrapping;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Passes on the first iterations, and returns how many. The one that holds a boundary becomes a
 * stretch, which can be cut anywhere. */
static uint64_t pass_on_some(struct pipeline *pipeline, struct trace_loop *loop, uint64_t left)
{
    uint64_t count = least(left, route_room(pipeline, loop->period, loop->lane_count));
    if (pipeline->stage != IN_SLICE && count) {
        pipeline->time += count * loop->period;
        return count;
    }
    count =
        least(count, loop->lane_count ? LOOP_MAX_ACCESSES / loop->lane_count : LOOP_MAX_ITERATIONS);
    loop->start = pipeline->time;
    loop->iterations = count;
    if (count && !wraps(loop)) {
        route_loop(pipeline, loop);
        return count;
    }
    count += !count;
    write_to_draft(pipeline, loop, count);
    pipeline_flush(pipeline);
    return count;
}

static void pass_on_in_parts(struct pipeline *pipeline, struct trace_loop loop, uint64_t iterations)
{
    struct trace_lane lanes[LOOP_MAX_LANES];
    for (uint32_t l = 0; l < loop.lane_count; l++) {
        lanes[l] = loop.lanes[l];
        lanes[l].time = loop.period ? lanes[l].time : 1;
    }
    loop.lanes = lanes;
    while (iterations) {
        uint64_t count = pass_on_some(pipeline, &loop, iterations);
        for (uint32_t l = 0; l < loop.lane_count; l++)
            lanes[l].address += count * lanes[l].stride;
        iterations -= count;
    }
}

static inline bool passes_whole(const struct pipeline *pipeline, const struct trace_loop *loop,
                                uint64_t iterations)
{
    uint64_t accesses = iterations * loop->lane_count;
    return loop->period && iterations <= LOOP_MAX_ITERATIONS && accesses <= LOOP_MAX_ACCESSES &&
           accesses < pipeline->accesses_left &&
           pipeline->time + iterations * loop->period < pipeline->next_boundary && !wraps(loop);
}

void pipeline_loop(struct pipeline *pipeline, uint32_t block, uint64_t iterations,
                   const struct trace_lane *lanes, uint32_t lane_count,
                   const struct trace_work *work)
{
    if (pipeline->has_failed)
        return;
    struct trace_loop loop = {
        .block = block, .iterations = iterations, .lane_count = lane_count, .lanes = lanes};
    if (block != TRACE_NONE) {
        loop.period = pipeline->book.blocks.items[block].instruction_count;
        loop.work = pipeline->book.block_work.items[block];
    }
    if (work)
        loop.work = *work;

    struct trace_work extra;
    if (iterations < LEAST_ITERATIONS || lane_count > LOOP_MAX_LANES ||
        (loop.period && find_extra(pipeline, &loop, &extra))) {
        write_to_draft(pipeline, &loop, iterations);
        return;
    }
    pipeline_flush(pipeline);
    loop.start = pipeline->time;
    if (passes_whole(pipeline, &loop, iterations))
        route_loop(pipeline, &loop);
    else
        pass_on_in_parts(pipeline, loop, iterations);
}
