/* Takes a stretch, in parts that end at the stops and where memory is unmapped. */
#include "analysis/working_set/state.h"

enum { CACHED_LEAVES = 256, PREFETCH_AHEAD = 12 };

/* How much of a stretch is taken. */
struct cursor {
    const struct trace_stretch *stretch;
    uint32_t time, access, hole, step, transfer, notice;
};

/* Only pages of under 64 bytes can lie wholly in a mask's hole. */
static bool visit_active_bytes(struct working_set *set, uint64_t address, uint64_t active,
                               struct visits visits)
{
    bool is_first = true;
    for (uint64_t previous = 0; active; active &= active - 1, is_first = false) {
        uint64_t number = (address + __builtin_ctzll(active)) >> set->page_bits;
        if ((is_first || number != previous) && !visit_page(set, DATA_PAGES, number, visits))
            return false;
        previous = number;
    }
    return true;
}

/* In a large table, an access that has no hint is likely to be followed by more. */
static void prefetch_page(const struct working_set *set, const struct trace_stretch *stretch,
                          uint32_t access)
{
    const struct address_map *pages = &set->process.tables[DATA_PAGES].pages;
    if (pages->leaf_count > CACHED_LEAVES && access < stretch->access_count)
        __builtin_prefetch(address_map_find(pages, stretch->addresses[access] >> set->page_bits));
}

static bool take_access_slowly(struct working_set *set, struct cursor *at, uint32_t access)
{
    const struct trace_stretch *stretch = at->stretch;
    uint64_t address = stretch->addresses[access], time = stretch->origin + stretch->times[access];
    struct visits visits = {1, time, time, set->code->sites[stretch->sites[access]].instruction};
    prefetch_page(set, stretch, access + PREFETCH_AHEAD);
    if (!(stretch->shapes[access] & SHAPE_HOLES))
        return working_set_visit_bytes(set, DATA_PAGES, address,
                                       shape_size(stretch->shapes[access]), visits);
    while (stretch->holes[at->hole].access < access)
        at->hole++;
    return visit_active_bytes(set, address, stretch->holes[at->hole].active, visits);
}

/* Takes accesses for as long as they lie on one page that has a hint, and returns the first that
 * does not. There is no call in this loop, so that everything stays in registers. */
ALWAYS_INLINE size_t take_hinted_accesses(struct working_set *set,
                                          const struct trace_stretch *stretch, size_t i, size_t end)
{
    const uint64_t *addresses = stretch->addresses, origin = stretch->origin;
    const uint32_t *shapes = stretch->shapes, *times = stretch->times;
    const unsigned bits = set->page_bits;
#pragma GCC unroll 2
    for (; i < end; i++) {
        uint64_t address = addresses[i], number = address >> bits;
        const struct page_hint *hint = page_hint_for(set, number);
        if (__builtin_expect(hint->number != number, 0) ||
            __builtin_expect((address + shape_size(shapes[i]) - 1) >> bits != number, 0))
            break;
        struct page *page = hint->page;
        page->accesses++;
        page->last_time = origin + times[i];
    }
    return i;
}

ALWAYS_INLINE bool take_accesses(struct working_set *set, struct cursor *at, uint32_t end)
{
    for (size_t i = at->access; (i = take_hinted_accesses(set, at->stretch, i, end)) < end; i++)
        if (!take_access_slowly(set, at, i))
            return false;
    at->access = end;
    return true;
}

/* Likewise for steps whose block lies on one page that has an open touch. */
ALWAYS_INLINE size_t take_known_steps(struct working_set *set, const struct trace_stretch *stretch,
                                      size_t i, size_t end)
{
    const struct block_state *blocks = set->blocks.items;
    const struct trace_step *steps = stretch->steps;
    const uint64_t origin = stretch->origin;
#pragma GCC unroll 2
    for (; i < end; i++) {
        const struct block_state *block = &blocks[steps[i].block];
        struct page *page = block->page;
        if (__builtin_expect(!page->touch, 0))
            break;
        page->accesses += block->instruction_count;
        page->last_time = origin + steps[i].time;
    }
    return i;
}

/* The part of a step that is after the cursor, and not after `time`. */
static bool take_step_slowly(struct working_set *set, const struct cursor *at, uint32_t index,
                             uint32_t time)
{
    struct trace_step step = at->stretch->steps[index];
    uint64_t origin = at->stretch->origin;
    uint64_t start = origin + step.time - set->blocks.items[step.block].instruction_count;
    uint64_t from = start > origin + at->time ? start : origin + at->time;
    uint64_t to = origin + (step.time < time ? step.time : time);
    return from >= to || working_set_touch_block(set, step.block, start, from, to);
}

/* The steps before `end` are over by `time`. The first may be partly taken, and the one at `end`
 * may have begun. */
ALWAYS_INLINE bool take_steps(struct working_set *set, struct cursor *at, uint32_t end,
                              uint32_t time)
{
    for (size_t i = at->step; i < end; i = take_known_steps(set, at->stretch, i + 1, end))
        if (!take_step_slowly(set, at, i, time))
            return false;
    at->step = end;
    return end == at->stretch->step_count || take_step_slowly(set, at, end, time);
}

/* The first item from `first` on that is after `time`. `times` are `stride` words apart. */
static uint32_t first_after(const uint32_t *times, size_t stride, uint32_t first, uint32_t end,
                            uint32_t time)
{
    if (first == end || times[(end - 1) * stride] <= time)
        return end;
    while (first < end) {
        uint32_t middle = (first + end) / 2;
        if (times[middle * stride] <= time)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

ALWAYS_INLINE bool take_until(struct working_set *set, struct cursor *at, uint32_t time)
{
    const struct trace_stretch *stretch = at->stretch;
    uint32_t accesses = first_after(stretch->times, 1, at->access, stretch->access_count, time);
    uint32_t steps = at->step;
    if (steps < stretch->step_count)
        steps = first_after(&stretch->steps->time, sizeof *stretch->steps / sizeof(uint32_t), steps,
                            stretch->step_count, time);
    if (!take_accesses(set, at, accesses) || !take_steps(set, at, steps, time))
        return false;
    at->time = time;
    return call_stacks_advance(&set->calls, stretch, &at->transfer,
                               time < stretch->end ? time : stretch->end);
}

/* The instruction that ran at the cursor's time. */
static uint32_t instruction_at(const struct working_set *set, const struct cursor *at)
{
    const struct trace_stretch *stretch = at->stretch;
    uint32_t index = at->step - (at->step && stretch->steps[at->step - 1].time == at->time);
    if (index == stretch->step_count)
        return TRACE_NONE;
    struct trace_step step = stretch->steps[index];
    uint32_t count = set->blocks.items[step.block].instruction_count, left = step.time - at->time;
    return left < count ? block_member(set->code, step.block, count - 1 - left) : TRACE_NONE;
}

static const struct trace_notice *next_unmapping(struct cursor *at)
{
    for (; at->notice < at->stretch->notice_count; at->notice++)
        if (at->stretch->notices[at->notice].kind == NOTICE_UNMAP)
            return &at->stretch->notices[at->notice];
    return NULL;
}

ALWAYS_INLINE bool take_parts(struct working_set *set, const struct trace_stretch *stretch)
{
    struct cursor at = {stretch, .time = stretch->start};
    for (;;) {
        const struct trace_notice *unmapping = next_unmapping(&at);
        uint64_t stop = set->next_stop - stretch->origin;
        bool stops = stop <= (unmapping ? unmapping->time : stretch->end);
        if (!take_until(set, &at, stops ? stop : unmapping ? unmapping->time : UINT32_MAX))
            return false;
        if (stops) {
            if (!working_set_stop(set, instruction_at(set, &at)))
                return false;
        } else if (unmapping) {
            working_set_unmap(set, unmapping->address, unmapping->bytes);
            at.notice++;
        } else {
            return true;
        }
    }
}

static void measure_data_distances(struct working_set *set, const struct trace_stretch *stretch)
{
    struct locality *locality = &set->locality[DATA_PAGES];
    struct last_address *last = &present_thread(set)->last[DATA_PAGES];
    const uint64_t *addresses = stretch->addresses;
    const size_t count = stretch->access_count;
    if (count == 0)
        return;
    locality_add_from(locality, last, addresses[0]);
    locality_add_pairs(locality, addresses, addresses + 1, count - 1, set->is_tuned);
    locality->references += count;
    *last = (struct last_address){addresses[count - 1], true};
}

static void measure_code_distances(struct working_set *set, const struct trace_stretch *stretch)
{
    struct locality *locality = &set->locality[CODE_PAGES];
    struct last_address *last = &present_thread(set)->last[CODE_PAGES];
    const struct trace_step *steps = stretch->steps;
    const size_t count = stretch->step_count;
    if (count == 0)
        return;
    struct block_state *blocks = set->blocks.items;
    uint64_t starts[STRETCH_MAX], ends[STRETCH_MAX];
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        struct block_state *block = &blocks[steps[i].block];
        block->runs++;
        starts[i] = block->address;
        ends[i] = block->address + block->last_offset;
    }
    locality_add_from(locality, last, starts[0]);
    locality_add_pairs(locality, ends, starts + 1, count - 1, set->is_tuned);
    *last = (struct last_address){ends[count - 1], true};
}

static void remember_last_instruction(struct working_set *set, const struct trace_stretch *stretch)
{
    if (stretch->step_count) {
        uint32_t block = stretch->steps[stretch->step_count - 1].block;
        set->last_instruction =
            block_member(set->code, block, set->blocks.items[block].instruction_count - 1);
        set->has_last_stack = false;
    }
}

/* The closing sample wants the stack from before these, which past a region lead anywhere. */
static bool take_last_transfers(struct working_set *set, const struct trace_stretch *stretch)
{
    uint32_t next = stretch->transfer_count;
    while (next && stretch->transfers[next - 1].time >= stretch->end)
        next--;
    if (next < stretch->transfer_count)
        working_set_keep_last_stack(set);
    return call_stacks_advance(&set->calls, stretch, &next, UINT32_MAX);
}

ALWAYS_INLINE bool take(struct working_set *set, const struct trace_stretch *stretch)
{
    if (set->touch_count > MANY_TOUCHES)
        working_set_close_touches(set);
    if (!take_parts(set, stretch))
        return false;
    measure_data_distances(set, stretch);
    measure_code_distances(set, stretch);
    remember_last_instruction(set, stretch);
    return take_last_transfers(set, stretch);
}

WITH_BIT_INSTRUCTIONS static bool take_tuned(struct working_set *set,
                                             const struct trace_stretch *stretch)
{
    return take(set, stretch);
}

bool working_set_take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct working_set *set = state;
    return set->is_tuned ? take_tuned(set, stretch) : take(set, stretch);
}
