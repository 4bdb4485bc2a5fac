/* --cache as the pipeline and its followers see it. model.h tells how it works. */
#include "analysis/cache/cache.h"

#include "analysis/bit_tuning.h"
#include "analysis/cache/model.h"

enum { OWNER_LEAF_BITS = 8 };

static void destroy(void *state)
{
    struct cache_model *model = state;
    struct budget *budget = model->budget;
    cache_free_hierarchy(model);
    cache_sweep_destroy(model->sweep);
    table_free(budget, &model->operations);
    table_free(budget, &model->outcomes);
    table_free(budget, &model->oddities);
    table_free(budget, &model->phases);
    table_free(budget, &model->misses);
    budget_give_back(budget, model, sizeof *model);
}

static bool fits_vectors(const struct cache_settings *settings)
{
    for (unsigned i = 0; i < settings->level_count; i++)
        if (settings->levels[i].ways > CACHE_MOST_VECTOR_WAYS)
            return false;
    return true;
}

static bool add_parts(struct cache_model *model)
{
    const struct cache_sieve_code *tuned =
        model->context->common->avoids_tuning ? NULL : cache_vector_sieve();
    model->sieve_code = tuned ? tuned : &cache_portable_sieve;
    if (tuned && fits_vectors(model->settings) &&
        !(model->names = budget_take(model->budget, sizeof *model->names)))
        return false;
    if (model->settings->sweeps &&
        !(model->sweep = cache_sweep_create(model->settings, model->budget,
                                            can_use_avx2_and_bmi(model->context->common))))
        return false;
    return cache_switch_thread(model, 0);
}

static void *create(const struct analysis_context *context)
{
    struct cache_model *model = budget_take(context->budget, sizeof *model);
    if (!model)
        return NULL;
    model->context = context;
    model->settings = context->settings;
    model->budget = context->budget;
    model->line_bits = model->sieve.line_bits = __builtin_ctz(model->settings->line_bytes);
    /* No set may be in two groups. */
    model->sieve.group_mask =
        (1U << __builtin_ctz(model->settings->levels[0].sets | CACHE_MOST_GROUPS)) - 1;
    address_map_init(&model->owners, model->budget, sizeof(uint32_t), OWNER_LEAF_BITS);
    if (add_parts(model))
        return model;
    destroy(model);
    return NULL;
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct cache_model *model = state;
    if (!table_reserve(model->budget, &model->operations, sizes->sites) ||
        !table_reserve(model->budget, &model->outcomes, sizes->sites) ||
        !table_reserve(model->budget, &model->oddities, sizes->sites))
        return false;
    model->site_count = sizes->sites;
    return true;
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct cache_model *model = state;
    model->miss_count = 0;
    return cache_take_accesses(model, stretch) &&
           (!model->sweep || cache_sweep_take_stretch(model->sweep, stretch));
}

static bool take_loop(void *state, const struct trace_loop *loop)
{
    struct cache_model *model = state;
    model->miss_count = 0;
    return cache_take_lanes(model, loop) &&
           (!model->sweep || loop_expand(loop, model->sweep, cache_sweep_take_stretch));
}

static bool end_interval(struct cache_model *model, int32_t phase)
{
    if (!table_reserve(model->budget, &model->phases, (size_t)(phase + 2)))
        return false;
    struct cache_totals *sum = &model->phases.items[phase + 1];
    const struct cache_totals *now = &model->totals, *before = &model->before_interval;
    sum->accesses += now->accesses - before->accesses;
    for (unsigned i = 0; i < CACHE_MOST_LEVELS; i++) {
        sum->levels[i].misses += now->levels[i].misses - before->levels[i].misses;
        sum->levels[i].write_backs += now->levels[i].write_backs - before->levels[i].write_backs;
    }
    model->before_interval = *now;
    return true;
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct cache_model *model = state;
    if (model->sweep && !cache_sweep_take_event(model->sweep, event))
        return false;
    if (event->kind == EVENT_THREAD)
        return cache_switch_thread(model, event->thread);
    if (event->kind == EVENT_THREAD_END)
        cache_end_thread(model);
    return event->kind != EVENT_INTERVAL || end_interval(model, event->phase);
}

void cache_keep_misses(void *state)
{
    struct cache_model *model = state;
    model->keeps_misses = true;
}

struct cache_misses cache_last_misses(const void *state)
{
    const struct cache_model *model = state;
    return (struct cache_misses){model->misses.items, model->miss_count};
}

unsigned cache_level_count(const void *state)
{
    const struct cache_model *model = state;
    return model->settings->level_count;
}

unsigned cache_line_bytes(const void *state)
{
    const struct cache_model *model = state;
    return model->settings->line_bytes;
}

const struct analysis cache_analysis = {
    .name = "cache",
    .help = "misses and traffic in a hierarchy of LRU caches",
    .options = cache_options,
    .settings_size = sizeof(struct cache_settings),
    .default_settings = &cache_default_settings,
    .settle = cache_settle,
    .needs = NEEDS_ACCESSES,
    .needs_host = true,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch,
    .take_loop = take_loop,
    .take_event = take_event,
    .collect = cache_collect,
};
