/* Turns a loop into candidates, a line at a time.
 *
 * Most iterations touch the very lines of the one before. If no set got more lines in that one than
 * it has ways, these all hit and leave every set in the order that it had. So only the iterations
 * in which some lane enters another line are looked at. Those repeat after at most 64.
 *
 * A lane that may touch several lines becomes several probes of one byte each. Where two of them
 * fall in one line, the sieve drops the second. */
#include "analysis/cache/model.h"

/* After so many iterations, an address is again at the same place in a unit of `bytes`. */
static uint32_t period_of(uint64_t stride, uint32_t bytes)
{
    return bytes >> __builtin_ctzll(stride | bytes);
}

static bool stays_in_one_line(const struct cache_model *model, const struct trace_lane *lane)
{
    uint64_t alignments = lane->address | lane->stride | model->settings->line_bytes;
    uint64_t step = alignments & -alignments;
    return shape_size(lane->shape) <= step;
}

static void count_oddities(struct cache_model *model, const struct trace_lane *lane,
                           uint32_t iterations)
{
    uint32_t line_bytes = model->settings->line_bytes, size = shape_size(lane->shape);
    uint32_t period = stays_in_one_line(model, lane) ? 1 : period_of(lane->stride, line_bytes);
    for (uint32_t i = 0; i < period && i < iterations; i++) {
        uint32_t reach = (cache_lane_address(lane, i) & (line_bytes - 1)) + size - 1;
        if (reach >= line_bytes || cache_bypasses(lane->shape))
            cache_count_lines(model, lane->site, lane->shape, (reach >> model->line_bits) + 1, size,
                              ((iterations - 1 - i) >> __builtin_ctz(period)) + 1);
    }
}

/* False if there are too many. */
static bool add_probes(struct cache_model *model, const struct trace_lane *lane, uint32_t slot)
{
    struct cache_probes *probes = &model->probes;
    uint32_t last = stays_in_one_line(model, lane) ? 0 : shape_size(lane->shape) - 1;
    for (uint32_t offset = 0; probes->count < CACHE_MOST_PROBES;
         offset += model->settings->line_bytes) {
        uint32_t p = probes->count++;
        probes->addresses[p] = lane->address + (offset < last ? offset : last);
        probes->strides[p] = lane->stride;
        probes->key_flags[p] = cache_key_flags(lane->shape);
        probes->origins[p] = slot << TOUCH_SLOT_SHIFT | cache_origin_flags(lane->shape);
        if (offset >= last)
            return true;
    }
    return false;
}

/* Bit n is set if the address may enter another line in iteration n, n + 64, and so on. */
static uint64_t changes_of(uint64_t address, int64_t stride, uint32_t iterations,
                           uint32_t line_bytes)
{
    int64_t unit = line_bytes < 64 ? line_bytes : 64;
    if (stride >= unit || stride <= -unit)
        return UINT64_MAX;
    uint64_t changes = 0;
    uint32_t period = period_of(stride, unit);
    for (uint32_t i = 0; i < period && i < iterations; i++, address += stride)
        changes |= (uint64_t)((address ^ (address - stride)) >= (uint64_t)unit) << i;
    for (; period < 64; period *= 2)
        changes |= changes << period;
    return changes;
}

/* A non-temporal store may remove a line that the next iteration needs, so none can be skipped. */
static uint64_t changes_of_probes(const struct cache_model *model, uint32_t iterations)
{
    const struct cache_probes *probes = &model->probes;
    uint64_t changes = 0;
    for (uint32_t p = 0; p < probes->count && changes != UINT64_MAX; p++)
        changes |= probes->origins[p] & TOUCH_BYPASSES
                       ? UINT64_MAX
                       : changes_of(probes->addresses[p], (int64_t)probes->strides[p], iterations,
                                    model->settings->line_bytes);
    return changes;
}

/* Errs towards no. Of the lines that fall in one set, all but the first are counted as new. */
static bool lines_fit_ways(struct cache_model *model, uint64_t iteration)
{
    const struct cache_probes *probes = &model->probes;
    uint32_t new_lines = 0;
    for (uint32_t p = 0; p < probes->count; p++) {
        uint64_t line = (probes->addresses[p] + iteration * probes->strides[p]) >> model->line_bits;
        uint64_t *last = &model->probed_lines[line & model->sieve.group_mask];
        new_lines += *last != line;
        *last = line;
    }
    return new_lines < model->settings->levels[0].ways;
}

/* From this iteration to the next in which a probe may enter another line. */
static uint32_t distance_to_change(uint64_t changes, uint32_t iteration)
{
    unsigned turn = (iteration + 1) % 64;
    return changes ? 1 + __builtin_ctzll(changes >> turn | changes << (-turn % 64))
                   : LOOP_MAX_ITERATIONS;
}

/* Lists those that matter from `*next` on, until they fill a batch. Returns how many. */
static size_t list_iterations(struct cache_model *model, uint64_t changes, uint32_t *next,
                              uint32_t end, uint32_t listed[CACHE_BATCH])
{
    const bool always_fit = model->probes.count <= model->settings->levels[0].ways;
    const size_t most = CACHE_BATCH / model->probes.count;
    size_t count = 0;
    uint32_t i = *next;
    while (changes == UINT64_MAX && i < end && count < most)
        listed[count++] = i++;
    while (i < end && count < most) {
        uint32_t distance = distance_to_change(changes, i);
        listed[count++] = i;
        i += always_fit || (distance > 1 && lines_fit_ways(model, i)) ? distance : 1;
    }
    *next = i;
    return count;
}

static bool take_changes(struct cache_model *model, const struct trace_loop *loop)
{
    for (uint32_t l = 0; l < loop->lane_count; l++)
        count_oddities(model, &loop->lanes[l], loop->iterations);
    uint64_t changes = changes_of_probes(model, loop->iterations);
    for (uint32_t next = 0, listed[CACHE_BATCH]; next < loop->iterations;) {
        size_t count = list_iterations(model, changes, &next, loop->iterations, listed);
        model->sieve_code->add_iterations(&model->sieve, &model->probes, listed, count);
        if (!cache_run_batch(model))
            return false;
    }
    return true;
}

static bool take_each_access(struct cache_model *model, const struct trace_loop *loop)
{
    for (uint32_t i = 0; i < loop->iterations; i++)
        for (uint32_t l = 0; l < loop->lane_count; l++)
            if (!cache_add_access(model, cache_lane_address(&loop->lanes[l], i),
                                  loop->lanes[l].shape, 0,
                                  i << TOUCH_ITERATION_SHIFT | l << TOUCH_SLOT_SHIFT))
                return false;
    return cache_run_batch(model);
}

bool cache_take_lanes(struct cache_model *model, const struct trace_loop *loop)
{
    if (!loop->lane_count)
        return true;
    bool has_probes = true;
    model->probes.count = 0;
    for (uint32_t l = 0; l < loop->lane_count; l++) {
        model->lane_sites[l] = loop->lanes[l].site;
        model->operations.items[loop->lanes[l].site] += loop->iterations;
        has_probes = has_probes && add_probes(model, &loop->lanes[l], l);
    }
    model->totals.accesses += (uint64_t)loop->iterations * loop->lane_count;
    model->piece = (struct cache_piece){
        .sites = model->lane_sites, .lanes = loop->lanes, .lane_count = loop->lane_count};
    return has_probes ? take_changes(model, loop) : take_each_access(model, loop);
}
