/* Takes a loop a lane at a time, and a lane a page at a time, in parts that end at the stops. */
#include "analysis/lane_span.h"
#include "analysis/working_set/state.h"

/* Something that happens once in each iteration: at `first_time`, and then every `period`. */
struct beat {
    uint64_t first_time;
    uint32_t period;
};

static uint32_t beats_until(struct beat beat, uint64_t time)
{
    return time < beat.first_time ? 0 : (uint32_t)(time - beat.first_time) / beat.period + 1;
}

static struct visits visits_of(struct beat beat, uint64_t first, uint64_t count,
                               uint32_t instruction)
{
    uint64_t time = beat.first_time + first * beat.period;
    return (struct visits){count, time, time + (count - 1) * beat.period, instruction};
}

static bool touch_each_instruction(struct working_set *set, uint32_t block, uint64_t start,
                                   uint64_t from, uint64_t to)
{
    uint32_t period = set->blocks.items[block].instruction_count;
    for (uint64_t time = from + 1; time <= to && time <= from + period; time++) {
        struct beat beat = {time, period};
        uint32_t member = block_member(set->code, block, (uint32_t)(time - start - 1) % period);
        const struct trace_instruction *instruction = &set->code->instructions[member];
        if (!working_set_visit_bytes(set, CODE_PAGES, instruction->address,
                                     instruction->length ? instruction->length : 1,
                                     visits_of(beat, 0, beats_until(beat, to), member)))
            return false;
    }
    return true;
}

bool working_set_touch_block(struct working_set *set, uint32_t block, uint64_t start, uint64_t from,
                             uint64_t to)
{
    struct block_state *known = &set->blocks.items[block];
    if (!known->page->touch) {
        uint64_t number = known->address >> set->page_bits;
        if ((known->address + set->code->blocks[block].bytes - 1) >> set->page_bits != number)
            return touch_each_instruction(set, block, start, from, to);
        uint32_t index = from == start ? 0 : (uint32_t)(from - start) % known->instruction_count;
        struct page *page = working_set_open_touch(set, CODE_PAGES, number, from + 1,
                                                   block_member(set->code, block, index));
        if (!page)
            return false;
        known->page = page;
    }
    known->page->accesses += to - from;
    known->page->last_time = to;
    return true;
}

/* A lane's span with its times, which fall along the span if the lane does. */
struct walk {
    struct lane_span span;
    uint64_t time; /* of the lowest access */
    int64_t time_step;
    uint32_t instruction;
};

/* The next `count` accesses, which it passes. */
static inline struct visits pass(struct walk *walk, uint64_t count)
{
    uint64_t near = walk->time, far = near + (count - 1) * walk->time_step;
    walk->time = far + walk->time_step;
    walk->span.address += count * walk->span.stride;
    walk->span.count -= count;
    return (struct visits){count, near < far ? near : far, near < far ? far : near,
                           walk->instruction};
}

static bool walk_singly(struct working_set *set, struct walk walk)
{
    while (walk.span.count) {
        uint64_t address = walk.span.address;
        if (!working_set_visit_bytes(set, DATA_PAGES, address, walk.span.size, pass(&walk, 1)))
            return false;
    }
    return true;
}

/* Whether no access crosses a multiple of a power of two that a page is a multiple of. */
static bool stays_on_pages(const struct lane_span *span, uint64_t page_bytes)
{
    uint64_t grid = span->stride | page_bytes;
    grid &= -grid;
    return (span->address & (grid - 1)) + span->size <= grid;
}

/* For a stride of at most a page, and accesses that stay on their pages. Each whole page holds one
 * of two numbers of accesses, as when a line is drawn, so there is no division for each. */
static bool walk_whole_pages(struct working_set *set, struct walk walk)
{
    const uint64_t page_bytes = set->settings->page_bytes, stride = walk.span.stride;
    const uint64_t fewest = page_bytes / stride, slack = page_bytes % stride;
    uint64_t number = walk.span.address >> set->page_bits;
    uint64_t room = page_bytes - (walk.span.address & (page_bytes - 1));
    uint64_t count = (room - 1) / stride + 1, offset = count * stride - room;
    while (count < walk.span.count) {
        if (!visit_page(set, DATA_PAGES, number++, pass(&walk, count)))
            return false;
        bool has_more = offset < slack;
        count = fewest + has_more;
        offset += (has_more ? stride : 0) - slack;
    }
    return visit_page(set, DATA_PAGES, number, pass(&walk, walk.span.count));
}

/* Takes together the accesses that begin on one page and end on one page. */
static bool walk_in_groups(struct working_set *set, struct walk walk)
{
    const uint64_t mask = set->settings->page_bytes - 1;
    while (walk.span.count) {
        uint64_t address = walk.span.address;
        uint64_t first = address & mask, last = (address + walk.span.size - 1) & mask;
        uint64_t room = mask - (first > last ? first : last);
        uint64_t count = walk.span.stride ? room / walk.span.stride + 1 : walk.span.count;
        if (!working_set_visit_bytes(
                set, DATA_PAGES, address, walk.span.size,
                pass(&walk, count < walk.span.count ? count : walk.span.count)))
            return false;
    }
    return true;
}

static bool walk_far_apart(struct working_set *set, struct walk walk)
{
    const unsigned bits = set->page_bits;
    while (walk.span.count) {
        uint64_t number = walk.span.address >> bits;
        if (!visit_page(set, DATA_PAGES, number, pass(&walk, 1)))
            return false;
    }
    return true;
}

static bool touch_lane(struct working_set *set, const struct trace_loop *loop,
                       const struct trace_lane *lane, uint32_t first, uint32_t count)
{
    bool falls = lane->stride < 0;
    struct walk walk = {
        lane_span_of(lane, first, count),
        loop->start + lane->time + (uint64_t)(falls ? first + count - 1 : first) * loop->period,
        falls ? -(int64_t)loop->period : loop->period,
        set->code->sites[lane->site].instruction,
    };
    bool is_far_apart = walk.span.stride > set->settings->page_bytes;
    if (walk.span.stride == 0 || !stays_on_pages(&walk.span, set->settings->page_bytes))
        return is_far_apart ? walk_singly(set, walk) : walk_in_groups(set, walk);
    return is_far_apart ? walk_far_apart(set, walk) : walk_whole_pages(set, walk);
}

/* The times after `from`, up to `to`. A `rep` has no times, and is taken whole. */
static bool touch_part(struct working_set *set, const struct trace_loop *loop, uint64_t from,
                       uint64_t to, bool is_last)
{
    for (uint32_t l = 0; l < loop->lane_count; l++) {
        struct beat beat = {loop->start + loop->lanes[l].time, loop->period};
        uint32_t first = beats_until(beat, from);
        uint32_t end = is_last ? loop->iterations : beats_until(beat, to);
        if (first < end && !touch_lane(set, loop, &loop->lanes[l], first, end - first))
            return false;
    }
    return from == to || working_set_touch_block(set, loop->block, loop->start, from, to);
}

static void measure_distances(struct working_set *set, const struct trace_loop *loop)
{
    struct last_address *last = present_thread(set)->last;
    if (loop->lane_count)
        locality_add_lanes(&set->locality[DATA_PAGES], &last[DATA_PAGES], loop);
    if (loop->block == TRACE_NONE)
        return;
    struct block_state *block = &set->blocks.items[loop->block];
    locality_add_from(&set->locality[CODE_PAGES], &last[CODE_PAGES], block->address);
    locality_add(&set->locality[CODE_PAGES], block->last_offset, loop->iterations - 1);
    last[CODE_PAGES] = (struct last_address){block->address + block->last_offset, true};
    block->runs += loop->iterations;
}

bool working_set_take_loop(void *state, const struct trace_loop *loop)
{
    struct working_set *set = state;
    uint64_t from = loop->start, end = from + (uint64_t)loop->iterations * loop->period;
    if (!loop->iterations || end - from > UINT32_MAX || loop_has_wrapping_lane(loop))
        return loop_expand(loop, set, working_set_take_stretch);
    if (set->touch_count > MANY_TOUCHES)
        working_set_close_touches(set);
    for (uint64_t stop; (stop = set->next_stop) <= end; from = stop) {
        uint32_t index = (uint32_t)(stop - loop->start - 1) % loop->period;
        if (!touch_part(set, loop, from, stop, false) ||
            !working_set_stop(set, block_member(set->code, loop->block, index)))
            return false;
    }
    if (!touch_part(set, loop, from, end, true))
        return false;
    measure_distances(set, loop);
    if (loop->block != TRACE_NONE) {
        set->last_instruction = block_member(set->code, loop->block, loop->period - 1);
        set->has_last_stack = false;
    }
    return true;
}
