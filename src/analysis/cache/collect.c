/* The model's counts as findings. */
#include "analysis/cache/model.h"

static int add_notes(const struct cache_model *model, struct findings *findings,
                     struct error *error)
{
    const struct cache_settings *settings = model->settings;
    if (settings->source == CACHE_BY_DEFAULT &&
        findings_note(findings, error,
                      "The host did not describe its caches, so --cache modelled usual ones. "
                      "Choose others with --cache-levels."))
        return -1;
    if (settings->guesses_ways &&
        findings_note(findings, error,
                      "The host did not tell the ways of all its caches, so --cache took 8 for the "
                      "first level and 16 for the others where they were missing."))
        return -1;
    return 0;
}

static int add_hierarchy(const struct cache_model *model, struct findings *findings,
                         struct error *error)
{
    const struct cache_settings *settings = model->settings;
    for (unsigned i = 0; i < settings->level_count; i++) {
        const struct cache_geometry *level = &settings->levels[i];
        struct cache_level_row row = {0, i + 1, level->sets, level->ways, level->is_shared};
        if (findings_add(findings, &cache_levels_table, &row, error))
            return -1;
    }
    struct cache_model_row row = {0, settings->source, settings->line_bytes, settings->share};
    return findings_add(findings, &cache_models_table, &row, error);
}

static struct cache_site_row site_row(const struct cache_model *model, uint32_t site)
{
    const struct cache_site_oddities *oddities = &model->oddities.items[site];
    struct cache_site_row row = {
        .instruction = (int32_t)model->context->code->sites[site].instruction,
        .is_store = model->context->code->sites[site].is_store,
        .operations = model->operations.items[site],
        .misaligned = oddities->misaligned,
        .non_temporal = oddities->non_temporal,
        .non_temporal_bytes = oddities->non_temporal_bytes,
        .accesses = model->operations.items[site] + oddities->further_lines,
    };
    for (unsigned i = 0; i < model->settings->level_count; i++) {
        struct cache_traffic traffic = cache_traffic_of(model->outcomes.items[site].levels[i]);
        row.misses[i] = traffic.misses;
        row.write_backs[i] = traffic.write_backs;
        row.remote_hits[i] = oddities->remote[i] - oddities->remote[i + 1];
    }
    return row;
}

static int add_sites(const struct cache_model *model, struct findings *findings,
                     struct error *error)
{
    for (uint32_t site = 0; site < model->site_count; site++) {
        struct cache_site_row row = site_row(model, site);
        if (row.operations && findings_add(findings, &cache_sites_table, &row, error))
            return -1;
    }
    return 0;
}

static int add_phase(const struct cache_model *model, int32_t phase, struct findings *findings,
                     struct error *error)
{
    const struct cache_totals *totals = &model->phases.items[phase + 1];
    uint64_t accesses = totals->accesses;
    for (unsigned i = 0; totals->accesses && i < model->settings->level_count; i++) {
        struct cache_phase_row row = {
            0, phase, i + 1, accesses, totals->levels[i].misses, totals->levels[i].write_backs};
        if (findings_add(findings, &cache_phases_table, &row, error))
            return -1;
        accesses = row.misses;
    }
    return 0;
}

int cache_collect(void *state, uint64_t time, struct findings *findings, struct error *error)
{
    (void)time;
    const struct cache_model *model = state;
    if (add_notes(model, findings, error) || add_hierarchy(model, findings, error) ||
        add_sites(model, findings, error))
        return -1;
    for (size_t i = 0; i < model->phases.capacity; i++)
        if (add_phase(model, (int32_t)i - 1, findings, error))
            return -1;
    return model->sweep ? cache_sweep_collect(model->sweep, findings, error) : 0;
}
