/* Turns accesses into touches of lines, and leaves out those that cannot change anything.
 *
 * In a loop, most iterations touch the very lines of the one before. If no set got more lines in
 * that one than it has ways, these all hit and leave every set in the order that it had. So only
 * the iterations in which some lane enters another line are looked at. */
#include "analysis/cache/lines.h"
#include "analysis/cache/model.h"

#define INLINED __attribute__((always_inline)) static inline

/* What the inner loops keep in registers. */
struct sieve {
    uint64_t *latest;
    struct cache_touch *next;
    uint64_t line_mask; /* the bits of a line's address */
    uint32_t latest_mask;
    unsigned line_bits;
};

INLINED struct sieve open_sieve(struct cache_model *model)
{
    return (struct sieve){model->latest, model->touches + model->touch_count,
                          UINT64_MAX << model->line_bits, model->latest_mask, model->line_bits};
}

INLINED void close_sieve(struct cache_model *model, const struct sieve *sieve)
{
    model->touch_count = sieve->next - model->touches;
}

INLINED bool is_sampled(uint64_t line)
{
    return CACHE_SAMPLED_LINES >> line % CACHE_SAMPLE_SPAN & 1;
}

/* Without a branch, since whether a touch is kept is hard to foresee. */
INLINED void sift(struct sieve *sieve, uint64_t address, uint64_t writes, uint32_t origin,
                  bool samples)
{
    uint64_t line = address >> sieve->line_bits, key = (address & sieve->line_mask) | writes;
    uint64_t *latest = &sieve->latest[line & sieve->latest_mask], before = *latest;
    bool is_news = (key | (before & TOUCH_WRITES)) != before;
    *latest = __builtin_expect_with_probability(is_news, 1, 0.5) ? key : before;
    sieve->next->key = key;
    sieve->next->origin = origin;
    sieve->next += is_news & (!samples || is_sampled(line));
}

static uint64_t writes_of(uint32_t shape)
{
    return shape / SHAPE_STORE & TOUCH_WRITES;
}

static bool bypasses(uint32_t shape)
{
    return (shape & SHAPE_NON_TEMPORAL) && (shape & SHAPE_STORE);
}

static bool make_room(struct cache_model *model)
{
    return model->touch_count < CACHE_BATCH || cache_run_batch(model);
}

static bool add_line(struct cache_model *model, uint64_t line, uint32_t shape, uint32_t origin)
{
    if (model->settings->samples && !is_sampled(line))
        return true;
    struct sieve sieve = open_sieve(model);
    if (bypasses(shape)) {
        sieve.latest[line & sieve.latest_mask] = CACHE_NO_KEY;
        *sieve.next++ = (struct cache_touch){.key = line << sieve.line_bits,
                                             .origin = origin | TOUCH_FOUND | TOUCH_BYPASSES};
    } else {
        sift(&sieve, line << sieve.line_bits, writes_of(shape), origin, false);
    }
    close_sieve(model, &sieve);
    return make_room(model);
}

/* Adds `times` accesses of so many lines each. Their first lines are counted elsewhere. */
static void count_lines(struct cache_model *model, uint32_t site, uint32_t shape, uint64_t lines,
                        uint64_t bytes, uint64_t times)
{
    struct cache_site_oddities *oddities = &model->oddities.items[site];
    uint64_t further = ((bypasses(shape) ? 0 : lines) - 1) * times;
    oddities->further_lines += further;
    model->totals.accesses += further;
    if (lines > ((shape_size(shape) - 1) >> model->line_bits) + 1)
        oddities->misaligned += times;
    if (bypasses(shape)) {
        oddities->non_temporal += times;
        oddities->non_temporal_bytes += bytes * times;
    }
}

/* Any access at all. `active` is 0 unless it has holes. */
static bool add_access(struct cache_model *model, uint64_t address, uint32_t shape, uint64_t active,
                       uint32_t origin)
{
    uint64_t lines = 0;
    struct cache_lines walk = cache_lines_of(address, shape, active, model->line_bits);
    for (uint64_t line; cache_lines_next(&walk, &line); lines++)
        if (!add_line(model, line, shape, origin))
            return false;
    count_lines(model, model->piece.sites[(uint16_t)origin >> TOUCH_SLOT_SHIFT], shape, lines,
                active ? (uint64_t)__builtin_popcountll(active) : shape_size(shape), 1);
    return true;
}

/* Takes accesses up to `end`, or to the first that is odd or leaves its line. Returns its index. */
INLINED size_t sift_accesses(struct cache_model *model, const struct trace_stretch *stretch,
                             size_t at, size_t end, bool samples)
{
    struct sieve sieve = open_sieve(model);
    const uint64_t *addresses = stretch->addresses;
    const uint32_t *shapes = stretch->shapes;
    for (; at < end; at++) {
        uint64_t address = addresses[at];
        uint32_t shape = shapes[at];
        /* Either flag makes it seem larger than any line. */
        uint64_t last = address + (shape & (SHAPE_SIZE | SHAPE_NON_TEMPORAL | SHAPE_HOLES)) - 1;
        if (__builtin_expect(((address ^ last) & sieve.line_mask) != 0, 0))
            break;
        sift(&sieve, address, writes_of(shape), at << TOUCH_SLOT_SHIFT, samples);
    }
    close_sieve(model, &sieve);
    return at;
}

static void count_operations(struct cache_model *model, const struct trace_stretch *stretch)
{
    uint64_t *operations = model->operations.items;
    const uint32_t *site = stretch->sites, *end = site + stretch->access_count;
#pragma GCC unroll 4
    for (; site < end; site++)
        operations[*site]++;
    model->totals.accesses += stretch->access_count;
}

bool cache_take_accesses(struct cache_model *model, const struct trace_stretch *stretch)
{
    model->piece = (struct cache_piece){.sites = stretch->sites, .addresses = stretch->addresses};
    count_operations(model, stretch);
    const struct trace_holes *holes = stretch->holes;
    for (size_t at = 0, count = stretch->access_count; at < count;) {
        size_t end = count - at < CACHE_BATCH ? count : at + CACHE_BATCH;
        at = model->settings->samples ? sift_accesses(model, stretch, at, end, true)
                                      : sift_accesses(model, stretch, at, end, false);
        if (!make_room(model))
            return false;
        if (at == end)
            continue;
        uint32_t shape = stretch->shapes[at];
        if (!add_access(model, stretch->addresses[at], shape,
                        shape & SHAPE_HOLES ? holes++->active : 0, at << TOUCH_SLOT_SHIFT))
            return false;
        at++;
    }
    return cache_run_batch(model);
}

static uint64_t lane_address(const struct trace_lane *lane, uint64_t iteration)
{
    return lane->address + iteration * (uint64_t)lane->stride;
}

/* After so many iterations, the lane is again at the same place in a unit of `bytes`. */
static uint32_t lane_period(const struct trace_lane *lane, uint32_t bytes)
{
    return bytes >> __builtin_ctzll(lane->stride | bytes);
}

/* Bit n is set if the lane may enter another line in iteration n, n + 64, and so on. */
static uint64_t lane_changes(const struct trace_lane *lane, uint32_t iterations,
                             uint32_t line_bytes)
{
    int64_t unit = line_bytes < 64 ? line_bytes : 64;
    if (lane->stride >= unit || lane->stride <= -unit)
        return UINT64_MAX;
    uint64_t changes = 0, reach = shape_size(lane->shape) - 1;
    uint32_t period = lane_period(lane, unit);
    for (uint64_t i = 0; i < period && i < iterations; i++) {
        uint64_t now = lane_address(lane, i), before = lane_address(lane, i - 1);
        changes |=
            (uint64_t)(((now ^ before) | ((now + reach) ^ (before + reach))) >= (uint64_t)unit)
            << i;
    }
    for (; period < 64; period *= 2)
        changes |= changes << period;
    return changes;
}

/* Returns the most lines that one of its accesses touches. */
static uint32_t count_lane(struct cache_model *model, const struct trace_lane *lane,
                           uint32_t iterations)
{
    uint32_t line_bytes = model->settings->line_bytes, size = shape_size(lane->shape), most = 1;
    if (size <= 1U << __builtin_ctzll(lane->address | lane->stride | line_bytes))
        return most;
    uint32_t period = lane_period(lane, line_bytes);
    for (uint32_t i = 0; i < period && i < iterations; i++) {
        uint32_t lines =
            (((lane_address(lane, i) & (line_bytes - 1)) + size - 1) >> model->line_bits) + 1;
        if (lines > 1)
            count_lines(model, lane->site, lane->shape, lines, size,
                        ((iterations - 1 - i) >> __builtin_ctz(period)) + 1);
        most = lines > most ? lines : most;
    }
    return most;
}

INLINED void sift_iteration(struct sieve *sieve, const struct trace_loop *loop, uint32_t iteration,
                            bool straddles, bool samples)
{
    uint32_t origin = iteration << TOUCH_ITERATION_SHIFT;
    const struct trace_lane *lane = loop->lanes, *end = lane + loop->lane_count;
    for (; lane < end; lane++, origin += 1 << TOUCH_SLOT_SHIFT) {
        uint64_t address = lane_address(lane, iteration), writes = writes_of(lane->shape);
        uint64_t last = address + shape_size(lane->shape) - 1;
        sift(sieve, address, writes, origin, samples);
        while (straddles && ((address ^ last) & sieve->line_mask)) {
            address = (address | ~sieve->line_mask) + 1;
            sift(sieve, address, writes, origin, samples);
        }
    }
}

/* From this iteration to the next in which a lane may enter another line. */
INLINED uint32_t distance_to_change(uint64_t changes, uint32_t iteration)
{
    unsigned turn = (iteration + 1) % 64;
    return changes ? 1 + __builtin_ctzll(changes >> turn | changes << (-turn % 64))
                   : LOOP_MAX_ITERATIONS;
}

/* `lines` is the most that an iteration touches. Of those in one set, all but one pass the sieve.
 */
INLINED bool sift_loop(struct cache_model *model, const struct trace_loop *given, uint64_t changes,
                       uint32_t lines, bool straddles, bool samples)
{
    const struct trace_loop loop = *given;
    const uint32_t ways = model->settings->levels[0].ways;
    for (uint32_t i = 0; i < loop.iterations;) {
        struct sieve sieve = open_sieve(model);
        while (i < loop.iterations && sieve.next < model->touches + CACHE_BATCH) {
            const struct cache_touch *first = sieve.next;
            sift_iteration(&sieve, &loop, i, straddles, samples);
            bool may_skip = changes != UINT64_MAX && (lines <= ways || sieve.next - first < ways);
            i += may_skip ? distance_to_change(changes, i) : 1;
        }
        close_sieve(model, &sieve);
        if (!cache_run_batch(model))
            return false;
    }
    return true;
}

static bool take_each_access(struct cache_model *model, const struct trace_loop *loop)
{
    for (uint32_t i = 0; i < loop->iterations; i++)
        for (uint32_t l = 0; l < loop->lane_count; l++)
            if (!add_access(model, lane_address(&loop->lanes[l], i), loop->lanes[l].shape, 0,
                            i << TOUCH_ITERATION_SHIFT | l << TOUCH_SLOT_SHIFT))
                return false;
    return cache_run_batch(model);
}

static bool take_changes(struct cache_model *model, const struct trace_loop *loop)
{
    uint64_t changes = 0;
    uint32_t lines = 0;
    for (const struct trace_lane *lane = loop->lanes; lane < loop->lanes + loop->lane_count;
         lane++) {
        lines += count_lane(model, lane, loop->iterations);
        if (changes != UINT64_MAX)
            changes |= lane_changes(lane, loop->iterations, model->settings->line_bytes);
    }
    bool straddles = lines > loop->lane_count;
    if (model->settings->samples)
        return straddles ? sift_loop(model, loop, changes, lines, true, true)
                         : sift_loop(model, loop, changes, lines, false, true);
    return straddles ? sift_loop(model, loop, changes, lines, true, false)
                     : sift_loop(model, loop, changes, lines, false, false);
}

bool cache_take_lanes(struct cache_model *model, const struct trace_loop *loop)
{
    if (!loop->lane_count)
        return true;
    uint32_t *sites = model->lane_sites, most_lines = 0;
    bool has_bypass = false;
    for (uint32_t l = 0; l < loop->lane_count; l++) {
        sites[l] = loop->lanes[l].site;
        model->operations.items[sites[l]] += loop->iterations;
        most_lines += (shape_size(loop->lanes[l].shape) >> model->line_bits) + 2;
        has_bypass |= bypasses(loop->lanes[l].shape);
    }
    model->totals.accesses += (uint64_t)loop->iterations * loop->lane_count;
    model->piece =
        (struct cache_piece){.sites = sites, .lanes = loop->lanes, .lane_count = loop->lane_count};
    return has_bypass || most_lines > CACHE_BATCH ? take_each_access(model, loop)
                                                  : take_changes(model, loop);
}
