/* Turns the accesses of a stretch into candidates. */
#include "analysis/cache/lines.h"
#include "analysis/cache/model.h"

static bool make_room(struct cache_model *model)
{
    return model->sieve.candidates.count < CACHE_BATCH || cache_run_batch(model);
}

void cache_count_lines(struct cache_model *model, uint32_t site, uint32_t shape, uint64_t lines,
                       uint64_t bytes, uint64_t times)
{
    struct cache_site_oddities *oddities = &model->oddities.items[site];
    uint64_t further = ((cache_bypasses(shape) ? 0 : lines) - 1) * times;
    oddities->further_lines += further;
    model->totals.accesses += further;
    if (shape & SHAPE_CONTINUED) { /* all its lines are further ones of an earlier operation */
        model->operations.items[site] -= times;
        oddities->further_lines += times;
    }
    if (lines > ((shape_size(shape) - 1) >> model->line_bits) + 1)
        oddities->misaligned += times;
    if (cache_bypasses(shape)) {
        oddities->non_temporal += times;
        oddities->non_temporal_bytes += bytes * times;
    }
}

bool cache_add_access(struct cache_model *model, uint64_t address, uint32_t shape, uint64_t active,
                      uint32_t origin)
{
    struct cache_candidates *candidates = &model->sieve.candidates;
    struct cache_lines walk = cache_lines_of(address, shape, active, model->line_bits);
    uint64_t lines = 0;
    for (uint64_t line; cache_lines_next(&walk, &line); lines++) {
        candidates->keys[candidates->count] = 2 * line | cache_key_flags(shape);
        candidates->origins[candidates->count++] = origin | cache_origin_flags(shape);
        if (!make_room(model))
            return false;
    }
    cache_count_lines(model, model->piece.sites[cache_origin_slot(origin)], shape, lines,
                      active ? (uint64_t)__builtin_popcountll(active) : shape_size(shape), 1);
    return true;
}

static void count_operations(struct cache_model *model, const struct trace_stretch *stretch)
{
    uint64_t *operations = model->operations.items;
    const uint32_t *sites = stretch->sites;
#pragma GCC unroll 4
    for (size_t i = 0, count = stretch->access_count; i < count; i++)
        operations[sites[i]]++;
    model->totals.accesses += stretch->access_count;
}

bool cache_take_accesses(struct cache_model *model, const struct trace_stretch *stretch)
{
    model->piece = (struct cache_piece){.sites = stretch->sites, .addresses = stretch->addresses};
    count_operations(model, stretch);
    const struct trace_holes *holes = stretch->holes;
    for (size_t at = 0, count = stretch->access_count; at < count;) {
        /* A stretch that is a little over a batch is not worth splitting. */
        size_t room = CACHE_BATCH_ROOM - model->sieve.candidates.count;
        size_t end = count - at <= room ? count : at + CACHE_BATCH;
        at = model->sieve_code->add_accesses(&model->sieve, stretch, at, end);
        if (!make_room(model))
            return false;
        if (at == end)
            continue;
        uint32_t shape = stretch->shapes[at];
        if (!cache_add_access(model, stretch->addresses[at], shape,
                              shape & SHAPE_HOLES ? holes++->active : 0, at << TOUCH_SLOT_SHIFT))
            return false;
        at++;
    }
    return cache_run_batch(model);
}
