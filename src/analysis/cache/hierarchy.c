/* Sends a batch of touches down the present thread's levels, and counts what comes of them. */
#include <string.h>

#include "analysis/cache/model.h"

static void leave_levels(struct cache_model *model)
{
    memset(model->levels, 0, sizeof model->levels);
    for (size_t i = 0; i <= model->sieve.group_mask; i++)
        model->sieve.latest[i] = KEY_BYPASSES;
}

bool cache_switch_thread(struct cache_model *model, uint32_t thread)
{
    leave_levels(model);
    model->thread = thread;
    model->has_threads |= thread != 0;
    return table_reserve(model->budget, &model->threads, (size_t)thread + 1);
}

static void free_levels(struct cache_level *levels, struct budget *budget)
{
    for (unsigned i = 0; i < CACHE_MOST_LEVELS; i++)
        cache_level_free(&levels[i], budget);
}

void cache_end_thread(struct cache_model *model)
{
    leave_levels(model);
    free_levels(model->threads.items[model->thread].levels, model->budget);
}

static void free_names(struct cache_model *model)
{
    budget_give_back(model->budget, model->names, sizeof *model->names);
    model->names = NULL;
}

void cache_free_hierarchy(struct cache_model *model)
{
    for (size_t i = 0; i < model->threads.capacity; i++)
        free_levels(model->threads.items[i].levels, model->budget);
    free_levels(model->shared, model->budget);
    table_free(model->budget, &model->threads);
    address_map_free(&model->owners);
    free_names(model);
}

static bool enter_levels(struct cache_model *model)
{
    for (unsigned i = 0; i < model->settings->level_count; i++) {
        const struct cache_geometry *geometry = &model->settings->levels[i];
        struct cache_level *level = geometry->is_shared
                                        ? &model->shared[i]
                                        : &model->threads.items[model->thread].levels[i];
        if (!level->tags && !cache_level_create(level, geometry, model->names, model->budget))
            return false;
        model->levels[i] = level;
    }
    return true;
}

static bool widen_levels(struct cache_model *model, struct cache_level *levels)
{
    for (unsigned i = 0; i < CACHE_MOST_LEVELS; i++)
        if (!cache_level_widen(&levels[i], model->names, model->budget))
            return false;
    return true;
}

static bool give_up_short_names(struct cache_model *model)
{
    for (size_t i = 0; i < model->threads.capacity; i++)
        if (!widen_levels(model, model->threads.items[i].levels))
            return false;
    if (!widen_levels(model, model->shared))
        return false;
    free_names(model);
    return true;
}

/* Makes touches of the picked candidates. False if short names ran out. */
__attribute__((always_inline)) static inline bool
name_picks(struct cache_model *model, const cache_picks picks, struct short_names *names)
{
    const struct cache_candidates *candidates = &model->sieve.candidates;
    struct cache_touches *touches = &model->touches;
    size_t made = 0;
    for (size_t first = 0, count = candidates->count; first < count; first += 64) {
        uint64_t bits = picks[first / 64];
        if (count - first < 64)
            bits &= (UINT64_C(1) << (count - first)) - 1;
        for (; bits; bits &= bits - 1, made++) {
            size_t i = first + __builtin_ctzll(bits);
            touches->origins[made] = candidates->origins[i];
            if (!names)
                touches->tags[made] = 2 * i + (candidates->keys[i] & TOUCH_WRITES);
            else if (!short_names_tag(names, candidates->keys[i], &touches->tags[made]))
                return false;
        }
    }
    touches->count = made;
    return true;
}

static bool sift(struct cache_model *model)
{
    cache_picks picks;
    model->sieve_code->pick(&model->sieve, picks);
    if (model->names && name_picks(model, picks, model->names))
        return true;
    return (!model->names || give_up_short_names(model)) && name_picks(model, picks, NULL);
}

static uint64_t line_of(const struct cache_model *model, uint32_t tag)
{
    return model->names ? short_names_line(model->names, tag)
                        : cache_key_line(model->sieve.candidates.keys[tag >> 1]);
}

/* Lines from before the second thread have no entry, which rightly reads as thread 0. */
static bool mark_remote_touches(struct cache_model *model, bool *has_remote)
{
    struct cache_touches *touches = &model->touches;
    for (size_t i = 0; i < touches->count; i++) {
        uint32_t *owner = address_map_get(&model->owners, line_of(model, touches->tags[i]));
        if (!owner)
            return false;
        if (*owner != model->thread) {
            *owner = model->thread;
            touches->origins[i] |= TOUCH_REMOTE;
            *has_remote = true;
        }
    }
    return true;
}

static void count_remote_touches(struct cache_model *model, unsigned level)
{
    const uint32_t *origin = model->touches.origins, *end = origin + model->touches.count;
    for (; origin < end; origin++)
        if ((*origin & (TOUCH_REMOTE | TOUCH_FETCHES_NOTHING)) == TOUCH_REMOTE)
            model->oddities.items[model->piece.sites[cache_origin_slot(*origin)]].remote[level]++;
}

/* Of the touches that a level has handed on. Their totals fit in 16 bits each. */
static void count_outcomes(struct cache_model *model, unsigned level)
{
    static const uint64_t ones[CACHE_OUTCOMES] = {1, 1 << 16, UINT64_C(1) << 32, 0};
    const struct cache_touches *touches = &model->touches;
    const uint32_t *sites = model->piece.sites;
    struct cache_site_outcomes *outcomes = model->outcomes.items;
    uint64_t sums = 0;
    for (size_t i = 0, count = touches->count; i < count; i++) {
        uint32_t origin = touches->origins[i];
        size_t outcome = (origin & TOUCH_FETCHES_NOTHING) + (touches->tags[i] & TOUCH_WRITES);
        outcomes[sites[cache_origin_slot(origin)]].levels[level][outcome]++;
        sums += ones[outcome];
    }
    struct cache_traffic traffic = cache_traffic_of(
        (const uint64_t[CACHE_OUTCOMES]){(uint16_t)sums, (uint16_t)(sums >> 16), sums >> 32});
    model->totals.levels[level].misses += traffic.misses;
    model->totals.levels[level].write_backs += traffic.write_backs;
}

static struct cache_miss first_miss(const struct cache_piece *piece, uint32_t origin,
                                    uint64_t line_start)
{
    uint32_t slot = cache_origin_slot(origin), iteration = origin >> TOUCH_ITERATION_SHIFT;
    uint64_t address =
        piece->lanes ? cache_lane_address(&piece->lanes[slot], iteration) : piece->addresses[slot];
    return (struct cache_miss){address > line_start ? address : line_start,
                               iteration * piece->lane_count + slot, 1};
}

/* `listed` is where the batch's misses start. Each touch is told which is its own. */
static void list_misses(struct cache_model *model, struct cache_miss *listed)
{
    const struct cache_piece piece = model->piece;
    struct cache_touches *touches = &model->touches;
    uint32_t made = 0;
    for (size_t i = 0, count = touches->count; i < count; i++) {
        uint32_t origin = touches->origins[i];
        listed[made] =
            first_miss(&piece, origin, line_of(model, touches->tags[i]) << model->line_bits);
        touches->origins[i] = (uint16_t)origin | made << TOUCH_ITERATION_SHIFT;
        made += !(origin & TOUCH_FETCHES_NOTHING);
    }
    model->miss_count += made;
}

static void deepen_misses(const struct cache_touches *touches, struct cache_miss *listed)
{
    const uint32_t *origin = touches->origins, *end = origin + touches->count;
    for (; origin < end; origin++)
        listed[*origin >> TOUCH_ITERATION_SHIFT].levels += !(*origin & TOUCH_FETCHES_NOTHING);
}

static void simulate(struct cache_model *model, const struct cache_level *level)
{
#if defined(__x86_64__)
    if (level->is_short) {
        cache_level_take_short(level, &model->touches, model->names);
        return;
    }
#endif
    cache_level_take(level, &model->touches, model->sieve.candidates.keys);
}

static void descend(struct cache_model *model, bool has_remote)
{
    size_t first_listed = model->miss_count;
    if (has_remote)
        count_remote_touches(model, 0);
    for (unsigned i = 0; i < model->settings->level_count && model->touches.count; i++) {
        simulate(model, model->levels[i]);
        count_outcomes(model, i);
        if (has_remote)
            count_remote_touches(model, i + 1);
        if (model->keeps_misses && i == 0)
            list_misses(model, model->misses.items + first_listed);
        else if (model->keeps_misses)
            deepen_misses(&model->touches, model->misses.items + first_listed);
    }
}

bool cache_run_batch(struct cache_model *model)
{
    bool has_remote = false;
    if (!model->sieve.candidates.count)
        return true;
    if ((!model->levels[0] && !enter_levels(model)) || !sift(model) ||
        (model->has_threads && !mark_remote_touches(model, &has_remote)) ||
        (model->keeps_misses &&
         !table_reserve(model->budget, &model->misses, model->miss_count + model->touches.count)))
        return false;
    descend(model, has_remote);
    model->sieve.candidates.count = 0;
    return true;
}
