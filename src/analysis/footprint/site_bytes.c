#include "analysis/footprint/site_bytes.h"

#include "analysis/footprint/census.h"
#include "profile/tables_details.h"

struct site_state {
    uint64_t first_address;
    bool is_used, has_moved;
};

struct site_bytes {
    struct byte_counts counts;
    struct analysis_context context;
    uint32_t site_count;
    TABLE(struct site_state) states;
};

struct site_bytes *site_bytes_create(const struct analysis_context *context)
{
    struct site_bytes *sites = budget_take(context->budget, sizeof *sites);
    if (sites) {
        sites->context = *context;
        byte_counts_init(&sites->counts, context->budget);
    }
    return sites;
}

void site_bytes_destroy(struct site_bytes *sites)
{
    if (!sites)
        return;
    byte_counts_free(&sites->counts);
    table_free(sites->context.budget, &sites->states);
    budget_give_back(sites->context.budget, sites, sizeof *sites);
}

bool site_bytes_grow(struct site_bytes *sites, uint32_t site_count)
{
    if (site_count > MOST_OWNERS - FIRST_FUNCTION_OWNER ||
        !table_reserve(sites->context.budget, &sites->states, site_count))
        return false;
    sites->site_count = site_count;
    return true;
}

bool site_bytes_take_stretch(void *context, const struct trace_stretch *stretch)
{
    struct site_bytes *sites = context;
    const struct trace_holes *holes = stretch->holes;
    sites->counts.accesses += stretch->access_count;
    for (uint32_t i = 0; i < stretch->access_count; i++) {
        struct site_state *state = &sites->states.items[stretch->sites[i]];
        uint64_t address = stretch->addresses[i];
        uint32_t shape = stretch->shapes[i];
        if (!state->is_used)
            *state = (struct site_state){address, .is_used = true};
        state->has_moved |= address != state->first_address && !(shape & SHAPE_CONTINUED);
        if (!byte_counts_add_access(&sites->counts, FIRST_FUNCTION_OWNER + stretch->sites[i],
                                    address, shape, shape & SHAPE_HOLES ? holes++->active : 0))
            return false;
    }
    return true;
}

static int store_sites(const struct site_bytes *sites, const struct byte_census *census,
                       struct findings *findings, struct error *error)
{
    for (size_t i = 0; i < census->function_bytes.count; i++) {
        const struct trace_site *site = &sites->context.code->sites[i];
        struct footprint_site_row row = {0, (int32_t)site->instruction, site->is_store,
                                         census->function_bytes.items[i]};
        if (row.unique_bytes && findings_add(findings, &footprint_sites_table, &row, error))
            return -1;
    }
    return 0;
}

/* Stores the sites that have moved, or the others, and gives the size of their union. */
static int store_class(const struct site_bytes *sites, bool has_moved, uint64_t *bytes,
                       struct findings *findings, struct error *error)
{
    struct byte_census census = {0};
    bool *is_chosen = calloc((size_t)sites->site_count + 1, sizeof *is_chosen);
    for (uint32_t i = 0; is_chosen && i < sites->site_count; i++)
        is_chosen[i] = sites->states.items[i].has_moved == has_moved;
    int result = is_chosen && byte_census_take(&census, &sites->counts, is_chosen)
                     ? store_sites(sites, &census, findings, error)
                     : error_no_memory(error);
    ARRAY_EACH (group, &census.groups)
        *bytes += group->bytes;
    byte_census_free(&census);
    free(is_chosen);
    return result;
}

int site_bytes_store(const struct site_bytes *sites, struct findings *findings, struct error *error)
{
    struct footprint_target_row row = {0};
    if (store_class(sites, false, &row.single_bytes, findings, error) ||
        store_class(sites, true, &row.multiple_bytes, findings, error))
        return -1;
    return findings_add(findings, &footprint_targets_table, &row, error);
}
