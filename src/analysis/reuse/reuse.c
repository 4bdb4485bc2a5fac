/* An access touches every line in which it has an active byte, in rising order. A touch's distance
 * is the number of other lines that its thread has touched since it last touched this one.
 *
 *     stretches -> batch.c --+
 *     loops     -> loops.c --+-> meter.c -> stack.c -> counts.c -> collect.c
 *
 * Touches are counted by site and by distance. Threads and phases get the differences of the totals
 * at their boundaries, which costs a touch nothing. */
#include "analysis/reuse/reuse.h"

#include "analysis/choice.h"
#include "analysis/reuse/state.h"

static int take_line_bytes(void *settings, const char *text, struct error *error)
{
    return option_power_of_two(text, 1, REUSE_MOST_LINE_BYTES,
                               &((struct reuse_settings *)settings)->line_bytes, error);
}

static int take_accesses(void *settings, const char *text, struct error *error)
{
    return option_word(text, reuse_access_names, &((struct reuse_settings *)settings)->accesses,
                       error);
}

static int take_shared(void *settings, const char *text, struct error *error)
{
    (void)text, (void)error;
    ((struct reuse_settings *)settings)->is_shared = true;
    return 0;
}

static int take_window(void *settings, const char *text, struct error *error)
{
    return option_count(text, 1, INT64_MAX, &((struct reuse_settings *)settings)->window, error);
}

static int settle(void *settings, const struct analysis_common *common, struct error *error)
{
    return ((struct reuse_settings *)settings)->window && common->samples
               ? error_set(error, "--reuse-window cannot be used with --sample")
               : 0;
}

static const struct analysis_option options[] = {
    {"line-bytes", "SIZE", "measure in lines of this size, a power of two [64]", take_line_bytes},
    {"reuse-accesses", "KIND", "measure loads, stores or both [both]", take_accesses},
    {"reuse-shared", NULL, "measure a process's threads together [each by itself]", take_shared},
    {"reuse-window", "N", "with over N lines, forget those idle for N touches [never]",
     take_window},
    {0},
};

static const struct reuse_settings default_settings = {.line_bytes = 64, .accesses = REUSE_BOTH};

static void *create(const struct analysis_context *context)
{
    const struct reuse_settings *settings = context->settings;
    struct reuse_state *state = budget_take(context->budget, sizeof *state);
    if (!state)
        return NULL;
    state->context = *context;
    state->loops.budget = context->budget;
    state->batch.line_bits = __builtin_ctzll(settings->line_bytes);
    state->batch.kind_mask = settings->accesses == REUSE_BOTH ? 0 : SHAPE_STORE;
    state->batch.kind = settings->accesses == REUSE_STORES ? SHAPE_STORE : 0;
    state->batch.is_tuned = !context->common->avoids_tuning && reuse_can_tune();
    reuse_tagged_init(&state->shared.tagged, context->budget);
    reuse_counts_init(&state->shared.counts, context->budget, state->batch.is_tuned);
    return state;
}

static void destroy(void *opaque)
{
    struct reuse_state *state = opaque;
    struct budget *budget = state->context.budget;
    for (size_t t = 0; t < state->thread_count; t++)
        reuse_meter_free(&state->threads.items[t].meter);
    table_free(budget, &state->threads);
    table_free(budget, &state->phases);
    reuse_loops_free(&state->loops);
    reuse_tagged_free(&state->shared.tagged);
    reuse_counts_free(&state->shared.counts);
    budget_give_back(budget, state, sizeof *state);
}

static bool grow(void *opaque, const struct trace_sizes *sizes)
{
    struct reuse_state *state = opaque;
    if (!reuse_counts_grow(&state->shared.counts, sizes->sites))
        return false;
    state->site_count = sizes->sites;
    return true;
}

void reuse_add_since(const struct reuse_state *state, struct reuse_totals *start,
                     struct reuse_totals *sum)
{
    struct reuse_totals now;
    reuse_counts_totals(&state->shared.counts, &now);
    sum->touches += now.touches - start->touches;
    for (size_t b = 0; b < REUSE_BUCKETS; b++)
        sum->buckets[b] += now.buckets[b] - start->buckets[b];
    *start = now;
}

static bool switch_thread(struct reuse_state *state, uint32_t thread)
{
    if (!table_reserve(state->context.budget, &state->threads, (size_t)thread + 1))
        return false;
    struct thread_state *threads = state->threads.items;
    const struct reuse_settings *settings = state->context.settings;
    for (; state->thread_count <= thread; state->thread_count++) {
        struct reuse_meter *meter = &threads[state->thread_count].meter;
        reuse_meter_init(meter, &state->shared, state->context.common->samples);
        reuse_window_init(&meter->window, state->context.budget, settings->window);
    }
    reuse_add_since(state, &state->turn_start, &threads[state->thread].totals);
    threads[state->thread].tag = state->shared.tagged.tag;
    state->shared.tagged.tag = threads[thread].tag;
    state->thread = thread;
    state->batch.meter = &threads[settings->is_shared ? 0 : thread].meter;
    return true;
}

static bool has_thread(struct reuse_state *state)
{
    return state->batch.meter || switch_thread(state, 0);
}

static bool take_stretch(void *opaque, const struct trace_stretch *stretch)
{
    struct reuse_state *state = opaque;
    if (!has_thread(state))
        return false;
    size_t first = 0, end = 0;
    for (uint32_t i = 0; i < stretch->notice_count && !state->context.common->samples; i++) {
        const struct trace_notice *notice = &stretch->notices[i];
        if (notice->kind != NOTICE_CATEGORY)
            continue;
        while (end < stretch->access_count && stretch->times[end] <= notice->time)
            end++;
        if (!reuse_batch_take_stretch(&state->batch, stretch, first, end) ||
            !reuse_tagged_choose(&state->shared.tagged, notice->text))
            return false;
        first = end;
    }
    return reuse_batch_take_stretch(&state->batch, stretch, first, stretch->access_count);
}

static bool take_loop(void *opaque, const struct trace_loop *loop)
{
    struct reuse_state *state = opaque;
    if (!has_thread(state))
        return false;
    return reuse_meter_needs_every_touch(state->batch.meter)
               ? loop_expand(loop, state, take_stretch)
               : reuse_loops_take(&state->loops, &state->batch, loop);
}

static bool end_interval(struct reuse_state *state, int32_t phase)
{
    if (!table_reserve(state->context.budget, &state->phases, (size_t)phase + 2))
        return false;
    reuse_add_since(state, &state->interval_start, &state->phases.items[phase + 1]);
    return true;
}

static bool take_event(void *opaque, const struct trace_event *event)
{
    struct reuse_state *state = opaque;
    if (event->kind == EVENT_THREAD)
        return switch_thread(state, event->thread);
    if (event->kind == EVENT_INTERVAL)
        return end_interval(state, event->phase);
    const struct reuse_settings *settings = state->context.settings;
    if (event->kind == EVENT_THREAD_END && state->batch.meter && !settings->is_shared)
        reuse_meter_free(state->batch.meter);
    return true;
}

const struct analysis reuse_analysis = {
    .name = "reuse",
    .help = "reuse distances, and the misses of a cache of any size",
    .options = options,
    .settings_size = sizeof default_settings,
    .default_settings = &default_settings,
    .settle = settle,
    .needs = NEEDS_ACCESSES,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch,
    .take_loop = take_loop,
    .take_event = take_event,
    .collect = reuse_collect,
};
