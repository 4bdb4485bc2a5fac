/* From the state to the rows of profile/tables_reuse.h. */
#include <inttypes.h>

#include "analysis/reuse/state.h"
#include "profile/packed.h"

/* Unless it samples, the meter does not count touches. */
static uint64_t touches_of(const struct reuse_state *state, const struct reuse_totals *totals)
{
    return state->context.common->samples ? totals->touches : reuse_bucket_sum(totals->buckets);
}

static int add_threads(const struct reuse_state *state, struct findings *findings,
                       struct error *error)
{
    for (uint32_t t = 0; t < state->thread_count; t++) {
        struct reuse_totals totals = state->threads.items[t].totals, start = state->turn_start;
        if (t == state->thread)
            reuse_add_since(state, &start, &totals);
        struct reuse_bucket_bytes room;
        struct reuse_thread row = {.thread = t,
                                   .touches = touches_of(state, &totals),
                                   .buckets = reuse_buckets_encode(totals.buckets, &room)};
        if (findings_add(findings, &reuse_threads_table, &row, error) < 0)
            return -1;
    }
    return 0;
}

static int add_phases(const struct reuse_state *state, struct findings *findings,
                      struct error *error)
{
    for (size_t p = 0; p < state->phases.capacity; p++) {
        const struct reuse_totals *totals = &state->phases.items[p];
        struct reuse_bucket_bytes room;
        struct reuse_phase row = {.phase = (int32_t)p - 1,
                                  .touches = touches_of(state, totals),
                                  .buckets = reuse_buckets_encode(totals->buckets, &room)};
        if (row.touches && findings_add(findings, &reuse_phases_table, &row, error) < 0)
            return -1;
    }
    return 0;
}

static int add_sites(const struct reuse_state *state, struct findings *findings,
                     struct error *error)
{
    for (size_t s = 0; s < state->site_count; s++) {
        uint64_t buckets[REUSE_BUCKETS];
        reuse_counters_read(&state->shared.counts.sites, s * REUSE_BUCKETS, REUSE_BUCKETS, buckets);
        if (reuse_bucket_sum(buckets) == 0)
            continue;
        const struct trace_site *site = &state->context.code->sites[s];
        struct reuse_bucket_bytes room;
        struct reuse_site row = {.instruction = site->instruction,
                                 .is_store = site->is_store,
                                 .buckets = reuse_buckets_encode(buckets, &room)};
        if (findings_add(findings, &reuse_sites_table, &row, error) < 0)
            return -1;
    }
    return 0;
}

/* Leaves out the zeros at both ends. */
static int add_counts(const uint64_t *counts, size_t count, uint64_t first, uint64_t step,
                      struct findings *findings, struct error *error)
{
    while (count > 0 && counts[count - 1] == 0)
        count--;
    if (count == 0)
        return 0;
    for (; *counts == 0; counts++, count--)
        first += step;
    struct reuse_distances row = {.first = first, .step = step};
    struct packed series = {0};
    size_t added = 0;
    for (; added < count && packed_add(&series, counts[added]); added++)
        row.touches += counts[added];
    int result = added == count && packed_blob(&series, &row.counts)
                     ? findings_add(findings, &reuse_distances_table, &row, error)
                     : error_no_memory(error);
    packed_free(&series);
    return result;
}

static int add_distances(const struct counter_array *distances, uint64_t step,
                         struct findings *findings, struct error *error)
{
    uint64_t counts[REUSE_MOST_ROW_DISTANCES];
    for (size_t first = 0; first < distances->count; first += LENGTH_OF(counts)) {
        reuse_counters_read(distances, first, LENGTH_OF(counts), counts);
        if (add_counts(counts, LENGTH_OF(counts), first * step, step, findings, error) < 0)
            return -1;
    }
    return 0;
}

static int add_notes(const struct reuse_state *state, struct findings *findings,
                     struct error *error)
{
    const struct reuse_settings *settings = state->context.settings;
    if (settings->window &&
        findings_note(findings, error,
                      "For reuse distances, data that was forgotten after %" PRIu64
                      " touches counts as cold.",
                      settings->window))
        return -1;
    return settings->is_shared && state->thread_count > 1
               ? findings_note(findings, error,
                               "Reuse distances are of all threads together. They depend on the "
                               "order of the threads' turns, and so are approximate.")
               : 0;
}

int reuse_collect(void *opaque, uint64_t time, struct findings *findings, struct error *error)
{
    (void)time;
    const struct reuse_state *state = opaque;
    const struct reuse_settings *settings = state->context.settings;
    const struct reuse_counts *counts = &state->shared.counts;
    if (state->context.common->samples)
        findings_mark_estimate(findings);
    struct reuse_setting setting = {.line_bytes = settings->line_bytes,
                                    .accesses = settings->accesses};
    if (findings_add(findings, &reuse_settings_table, &setting, error) < 0 ||
        reuse_tagged_store(&state->shared.tagged, findings, error) < 0 ||
        add_notes(state, findings, error) < 0 || add_threads(state, findings, error) < 0 ||
        add_phases(state, findings, error) < 0 || add_sites(state, findings, error) < 0 ||
        add_counts(counts->near, REUSE_NEAR, 0, 1, findings, error) < 0 ||
        add_distances(&counts->distances, 1, findings, error) < 0)
        return -1;
    return add_distances(&counts->sampled_distances, REUSE_SAMPLE_RATE, findings, error);
}
