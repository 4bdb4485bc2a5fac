/* A loop is cut into chunks of a power of two of iterations, so that loops of any length share few
 * forms; only a loop of its usual length gets a plan for all that is left over. A chunk without a
 * plan goes touch by touch, and so does one whose lanes have different strides and may meet. */
#include "analysis/reuse/loops.h"

#include <string.h>

#include "analysis/reuse/plan.h"

enum {
    SLOT_BITS = 12,
    SLOTS = 1 << SLOT_BITS,
    LEAST_CHUNK = 8,
    MISSES_BEFORE_PLAN = 32, /* making a plan costs about as much as doing without this often */
    STRONGEST_HABIT = 8,
    MOST_PLAN_BYTES = 8 << 20,
};
#define LONGEST_WAY (INT64_MAX / 2 / LOOP_MAX_LANES)

struct plan_slot {
    struct plan *plan;
    size_t misses; /* since the plan was last of use */
};

/* What is left of a loop. */
struct rest {
    struct trace_lane lanes[LOOP_MAX_LANES];
    uint32_t lane_count, iterations;
    uint32_t longest_chunk;
    bool is_usual; /* in its length */
};

struct line_range {
    uint64_t first, last;
};

static void drop_plan(struct reuse_loops *loops, struct plan_slot *slot)
{
    if (slot->plan) {
        loops->plan_bytes -= slot->plan->bytes;
        budget_give_back(loops->budget, slot->plan, slot->plan->bytes);
    }
    *slot = (struct plan_slot){0};
}

static void drop_plans(struct reuse_loops *loops)
{
    for (size_t i = 0; loops->slots && i < SLOTS; i++)
        drop_plan(loops, &loops->slots[i]);
}

void reuse_loops_free(struct reuse_loops *loops)
{
    drop_plans(loops);
    budget_give_back(loops->budget, loops->slots, SLOTS * sizeof *loops->slots);
}

/* False if the lane wraps around the address space, or goes so far that its family could. */
static bool range_of(const struct trace_lane *lane, uint32_t iterations, unsigned line_bits,
                     struct line_range *range)
{
    int64_t way;
    uint64_t end;
    if (__builtin_mul_overflow(lane->stride, iterations - 1, &way) ||
        __builtin_add_overflow(lane->address, way, &end) || way > LONGEST_WAY || way < -LONGEST_WAY)
        return false;
    range->first = (way < 0 ? end : lane->address) >> line_bits;
    range->last = ((way < 0 ? lane->address : end) + shape_size(lane->shape) - 1) >> line_bits;
    return true;
}

static void join_families(struct form *form, size_t lane_count, uint16_t one, uint16_t other)
{
    for (size_t l = 0; l < lane_count; l++)
        if (form->lanes[l].family == (one > other ? one : other))
            form->lanes[l].family = one > other ? other : one;
}

/* Finds the form that holds for every chunk of the next `span` iterations, if there is one. A lane
 * that stays in one line is as good as any other that does, so it is given as the line's start. */
static bool find_form(struct form *form, const struct rest *rest, uint32_t span, unsigned line_bits)
{
    struct line_range ranges[LOOP_MAX_LANES];
    const uint64_t within_line = (UINT64_C(1) << line_bits) - 1;
    for (size_t l = 0; l < form->lane_count; l++) {
        const struct trace_lane *lane = &rest->lanes[l];
        struct form_lane *formed = &form->lanes[l];
        if (!range_of(lane, span, line_bits, &ranges[l]))
            return false;
        *formed = ranges[l].first == ranges[l].last
                      ? (struct form_lane){lane->address & ~within_line, 0, lane->site, 1, l}
                      : (struct form_lane){lane->address, lane->stride, lane->site,
                                           shape_size(lane->shape), l};
        if (span > form->iterations && (uint64_t)formed->stride * form->iterations & within_line)
            return false;
        for (size_t other = 0; other < l; other++) {
            if (ranges[other].first > ranges[l].last || ranges[l].first > ranges[other].last)
                continue;
            if (form->lanes[other].stride != formed->stride)
                return false;
            if (form->lanes[other].family != formed->family)
                join_families(form, l + 1, form->lanes[other].family, formed->family);
        }
    }
    for (size_t l = 0; l < form->lane_count; l++)
        form->lanes[l].offset -= rest->lanes[form->lanes[l].family].address & ~within_line;
    return true;
}

static struct plan_slot *slot_of(const struct reuse_loops *loops, const struct form *form)
{
    uint64_t hash = form->iterations;
    for (const struct form_lane *l = form->lanes; l < form->lanes + form->lane_count; l++) {
        hash += (l->offset << 16) + ((uint64_t)l->site << 32) + ((uint64_t)l->family << 28) +
                l->stride * UINT64_C(0xbf58476d1ce4e5b9);
        hash = (hash ^ hash >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return &loops->slots[hash >> (64 - SLOT_BITS)];
}

static bool is_plan_for(const struct plan *plan, const struct form *form)
{
    return plan && plan->form->lane_count == form->lane_count &&
           memcmp(plan->form, form, form_bytes(form)) == 0;
}

/* NULL if the form is not yet worth a plan, or if there is no memory for one. */
static const struct plan *plan_for(struct reuse_loops *loops, const struct form *form,
                                   const struct rest *rest, uint32_t chunks, unsigned line_bits)
{
    if (!loops->slots)
        loops->slots = budget_take(loops->budget, SLOTS * sizeof *loops->slots);
    if (!loops->slots)
        return NULL;
    struct plan_slot *slot = slot_of(loops, form);
    if (is_plan_for(slot->plan, form)) {
        slot->misses = 0;
        return slot->plan;
    }
    slot->misses += chunks;
    if (slot->misses < MISSES_BEFORE_PLAN)
        return NULL;
    if (loops->plan_bytes > MOST_PLAN_BYTES)
        drop_plans(loops);
    drop_plan(loops, slot);
    slot->plan = reuse_plan_make(form, rest->lanes, line_bits, loops->budget);
    loops->plan_bytes += slot->plan ? slot->plan->bytes : 0;
    return slot->plan;
}

static void write_lines(uint64_t *lines, struct plan plan, const uint64_t *starts)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < plan.line_count; i++)
        lines[i] = starts[plan.families[i]] + plan.offsets[i];
}

static bool follow_plan(const struct plan *plan, const struct rest *rest, struct reuse_batch *batch)
{
    const size_t count = plan->line_count;
    if (!batch_make_room(batch, count))
        return false;
    uint64_t starts[LOOP_MAX_LANES];
    for (size_t l = 0; l < rest->lane_count; l++)
        starts[l] = rest->lanes[l].address >> batch->line_bits;
    write_lines(batch->lines + batch->count, *plan, starts);
    memcpy(batch->sites + batch->count, plan->sites, count * sizeof *plan->sites);
    memcpy(batch->shifts + batch->count, plan->shifts, count * sizeof *plan->shifts);
    batch->count += count;
    for (const struct known_reuses *k = plan->known; k < plan->known + plan->known_count; k++)
        if (!reuse_meter_take_known(batch->meter, k->site, k->distance, k->times))
            return false;
    return true;
}

static void advance(struct rest *rest, uint32_t iterations)
{
    for (size_t l = 0; l < rest->lane_count; l++)
        rest->lanes[l].address += (uint64_t)rest->lanes[l].stride * iterations;
    rest->iterations -= iterations;
}

static bool take_plainly(struct rest *rest, struct reuse_batch *batch, uint32_t iterations)
{
    bool is_taken = reuse_batch_add_lanes(batch, rest->lanes, rest->lane_count, iterations);
    advance(rest, iterations);
    return is_taken;
}

static uint32_t chunk_length(const struct rest *rest)
{
    const uint32_t limit =
        rest->iterations < rest->longest_chunk ? rest->iterations : rest->longest_chunk;
    if (limit == 0 || (rest->is_usual && limit == rest->iterations))
        return limit;
    return 1u << (31 - __builtin_clz(limit));
}

/* Takes all the chunks of the greatest length that fits, or else the first of them. */
static bool take_chunks(struct reuse_loops *loops, struct rest *rest, struct reuse_batch *batch)
{
    const uint32_t length = chunk_length(rest);
    if (length < LEAST_CHUNK)
        return take_plainly(rest, batch, rest->iterations);
    struct form form;
    form.iterations = length;
    form.lane_count = rest->lane_count;
    uint32_t chunks = rest->iterations / length;
    if (chunks == 1 || !find_form(&form, rest, chunks * length, batch->line_bits)) {
        chunks = 1;
        if (!find_form(&form, rest, length, batch->line_bits))
            return take_plainly(rest, batch, length);
    }
    const struct plan *plan = plan_for(loops, &form, rest, chunks, batch->line_bits);
    if (!plan)
        return take_plainly(rest, batch, chunks * length);
    for (; chunks > 0; chunks--, advance(rest, length))
        if (!follow_plan(plan, rest, batch))
            return false;
    return true;
}

static bool is_habit(struct loop_habit *habit, uint32_t iterations)
{
    if (habit->strength == 0)
        habit->iterations = iterations;
    if (habit->iterations != iterations)
        habit->strength--;
    else if (habit->strength < STRONGEST_HABIT)
        habit->strength++;
    return habit->iterations == iterations && habit->strength > STRONGEST_HABIT / 2;
}

bool reuse_loops_take(struct reuse_loops *loops, struct reuse_batch *batch,
                      const struct trace_loop *loop)
{
    struct rest rest;
    uint32_t most_touches = 0; /* in an iteration */
    rest.lane_count = 0;
    for (const struct trace_lane *l = loop->lanes; l < loop->lanes + loop->lane_count; l++)
        if (batch_wants(batch, l->shape)) {
            rest.lanes[rest.lane_count++] = *l;
            most_touches +=
                ((shape_size(l->shape) - 2 + (1u << batch->line_bits)) >> batch->line_bits) + 1;
        }
    if (most_touches == 0)
        return true;
    rest.iterations = loop->iterations;
    rest.longest_chunk = REUSE_BATCH / most_touches;
    rest.is_usual =
        is_habit(&loops->habits[rest.lanes[0].site % LENGTH_OF(loops->habits)], loop->iterations);
    batch->has_shifts = true;
    while (rest.iterations > 0)
        if (!take_chunks(loops, &rest, batch))
            return false;
    return reuse_batch_flush(batch);
}
