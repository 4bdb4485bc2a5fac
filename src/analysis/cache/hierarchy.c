/* Sends a batch of touches down the present thread's levels, and counts what comes of them. */
#include <string.h>

#include "analysis/cache/model.h"

static void leave_levels(struct cache_model *model)
{
    memset(model->levels, 0, sizeof model->levels);
    for (size_t i = 0; i <= model->latest_mask; i++)
        model->latest[i] = CACHE_NO_KEY;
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
        if (!level->tags &&
            !cache_level_create(level, geometry, model->line_bits, model->names, model->budget))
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

static bool name_touches(struct cache_model *model, size_t count)
{
    struct short_names *names = model->names;
    const unsigned line_bits = model->line_bits;
    struct cache_touch *touch = model->touches, *end = touch + count;
    for (uint32_t name; names && touch < end; touch++) {
        if (!(name = short_names_get(names, touch->key >> line_bits)))
            break;
        touch->tag = name << 1 | (touch->key & TOUCH_WRITES);
    }
    if (names && touch < end && !give_up_short_names(model))
        return false;
    for (; touch < end; touch++)
        touch->tag = touch->key & TOUCH_WRITES;
    return true;
}

/* Lines from before the second thread have no entry, which rightly reads as thread 0. */
static bool mark_remote_touches(struct cache_model *model, size_t count, bool *has_remote)
{
    for (struct cache_touch *touch = model->touches; touch < model->touches + count; touch++) {
        uint32_t *owner = address_map_get(&model->owners, touch->key >> model->line_bits);
        if (!owner)
            return false;
        if (*owner != model->thread) {
            *owner = model->thread;
            touch->origin |= TOUCH_REMOTE;
            *has_remote = true;
        }
    }
    return true;
}

static void count_remote_touches(struct cache_model *model, unsigned level, size_t count)
{
    for (const struct cache_touch *touch = model->touches; touch < model->touches + count; touch++)
        if ((touch->origin & (TOUCH_REMOTE | TOUCH_FOUND)) == TOUCH_REMOTE)
            model->oddities.items[model->piece.sites[cache_touch_slot(touch)]].remote[level]++;
}

/* Of the touches that a level has handed on. */
static void count_traffic(struct cache_model *model, unsigned level, size_t count)
{
    typedef uint64_t pair __attribute__((vector_size(16), may_alias, aligned(8)));
    static const pair steps[] = {{1, 0}, {1, 1}, {0, 0}, {0, 1}};
    const uint32_t *sites = model->piece.sites;
    struct cache_site_traffic *traffic = model->traffic.items;
    pair sum = {0, 0};
    for (const struct cache_touch *touch = model->touches; touch < model->touches + count;
         touch++) {
        pair step = steps[(touch->origin & TOUCH_FOUND) * 2 + (touch->tag & TOUCH_WRITES)];
        *(pair *)&traffic[sites[cache_touch_slot(touch)]].levels[level] += step;
        sum += step;
    }
    *(pair *)&model->totals.levels[level] += sum;
}

static struct cache_miss first_miss(const struct cache_piece *piece,
                                    const struct cache_touch *touch)
{
    uint32_t slot = cache_touch_slot(touch), iteration = touch->origin >> TOUCH_ITERATION_SHIFT;
    uint64_t line = touch->key & ~(uint64_t)TOUCH_WRITES;
    uint64_t address =
        piece->lanes ? piece->lanes[slot].address + iteration * (uint64_t)piece->lanes[slot].stride
                     : piece->addresses[slot];
    return (struct cache_miss){address > line ? address : line,
                               iteration * piece->lane_count + slot, 1};
}

/* `listed` is where the batch's misses start. Each touch is told which is its own. */
static void list_misses(struct cache_model *model, struct cache_miss *listed, size_t count)
{
    const struct cache_piece piece = model->piece;
    uint32_t made = 0;
    for (struct cache_touch *touch = model->touches; touch < model->touches + count; touch++) {
        listed[made] = first_miss(&piece, touch);
        touch->origin = (uint16_t)touch->origin | made << TOUCH_ITERATION_SHIFT;
        made += !(touch->origin & TOUCH_FOUND);
    }
    model->miss_count += made;
}

static void deepen_misses(const struct cache_model *model, struct cache_miss *listed, size_t count)
{
    for (const struct cache_touch *touch = model->touches; touch < model->touches + count; touch++)
        listed[touch->origin >> TOUCH_ITERATION_SHIFT].levels += !(touch->origin & TOUCH_FOUND);
}

static void descend(struct cache_model *model, size_t count, bool has_remote)
{
    size_t first_listed = model->miss_count;
    if (has_remote)
        count_remote_touches(model, 0, count);
    for (unsigned i = 0; i < model->settings->level_count && count; i++) {
        const struct cache_level *level = model->levels[i];
        count = (level->is_short ? cache_level_take_short : cache_level_take)(level, model->touches,
                                                                              count);
        count_traffic(model, i, count);
        if (has_remote)
            count_remote_touches(model, i + 1, count);
        if (model->keeps_misses && i == 0)
            list_misses(model, model->misses.items + first_listed, count);
        else if (model->keeps_misses)
            deepen_misses(model, model->misses.items + first_listed, count);
    }
}

bool cache_run_batch(struct cache_model *model)
{
    size_t count = model->touch_count;
    bool has_remote = false;
    model->touch_count = 0;
    if (!count)
        return true;
    if ((!model->levels[0] && !enter_levels(model)) || !name_touches(model, count) ||
        (model->has_threads && !mark_remote_touches(model, count, &has_remote)) ||
        (model->keeps_misses &&
         !table_reserve(model->budget, &model->misses, model->miss_count + count)))
        return false;
    descend(model, count, has_remote);
    return true;
}
