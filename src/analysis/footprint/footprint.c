#include "analysis/footprint/footprint.h"

#include "analysis/bit_tuning.h"
#include "analysis/footprint/census.h"
#include "analysis/footprint/loop_counts.h"
#include "analysis/footprint/site_bytes.h"
#include "profile/packed.h"

struct footprint_settings {
    bool has_sites;
};

struct footprint_state {
    struct byte_counts counts;
    struct repeated_lanes repeated;
    const struct trace_code *code;
    struct budget *budget;
    bool is_tuned;
    bool lacks_repeats; /* memory ran out while they were counted */
    uint32_t site_count;
    TABLE(uint32_t) owners;   /* of each site's sheets */
    struct site_bytes *sites; /* NULL without --footprint-sites */
};

static void *create(const struct analysis_context *context)
{
    struct footprint_state *state = budget_take(context->budget, sizeof *state);
    const struct footprint_settings *settings = context->settings;
    if (!state || (settings->has_sites && !(state->sites = site_bytes_create(context)))) {
        budget_give_back(context->budget, state, sizeof *state);
        return NULL;
    }
    byte_counts_init(&state->counts, context->budget);
    state->code = context->code;
    state->budget = context->budget;
    state->is_tuned = can_use_avx2_and_bmi(context->common);
    return state;
}

static void destroy(void *untyped)
{
    struct footprint_state *state = untyped;
    byte_counts_free(&state->counts);
    site_bytes_destroy(state->sites);
    repeated_lanes_free(&state->repeated, state->budget);
    table_free(state->budget, &state->owners);
    budget_give_back(state->budget, state, sizeof *state);
}

static bool grow(void *untyped, const struct trace_sizes *sizes)
{
    struct footprint_state *state = untyped;
    if (sizes->functions > MOST_OWNERS - FIRST_FUNCTION_OWNER ||
        !table_reserve(state->budget, &state->owners, sizes->sites) ||
        (state->sites && !site_bytes_grow(state->sites, sizes->sites)))
        return false;
    for (; state->site_count < sizes->sites; state->site_count++) {
        uint32_t instruction = state->code->sites[state->site_count].instruction;
        state->owners.items[state->site_count] =
            FIRST_FUNCTION_OWNER + state->code->instructions[instruction].function;
    }
    return true;
}

/* What is not simple waits for the end of its batch, as it may move counters. */
static bool count_stretch(void *untyped, const struct trace_stretch *stretch)
{
    struct footprint_state *state = untyped;
    const struct trace_holes *holes = stretch->holes;
    state->counts.accesses += stretch->access_count;
    for (size_t first = 0; first < stretch->access_count; first += RAISE_BATCH) {
        size_t rest = stretch->access_count - first;
        struct access_batch batch = {stretch->addresses + first, stretch->shapes + first,
                                     stretch->sites + first, state->owners.items,
                                     rest < RAISE_BATCH ? rest : RAISE_BATCH};
        uint32_t left[RAISE_BATCH];
        size_t left_count = byte_counts_add_simple(&state->counts, batch, state->is_tuned, left);
        byte_counts_prefetch(&state->counts, batch, left, left_count);
        for (const uint32_t *i = left; i < left + left_count; i++) {
            uint32_t owner = batch.owners[batch.sites[*i]], shape = batch.shapes[*i];
            uint64_t address = batch.addresses[*i];
            if (!byte_counts_add_access(&state->counts, owner, address, shape,
                                        shape & SHAPE_HOLES ? holes++->active : 0))
                return false;
        }
    }
    return true;
}

static bool take_stretch(void *untyped, const struct trace_stretch *stretch)
{
    struct footprint_state *state = untyped;
    return count_stretch(state, stretch) &&
           (!state->sites || site_bytes_take_stretch(state->sites, stretch));
}

static bool take_loop(void *untyped, const struct trace_loop *loop)
{
    struct footprint_state *state = untyped;
    if (state->sites && !loop_expand(loop, state->sites, site_bytes_take_stretch))
        return false;
    if (!loop->iterations || loop_has_wrapping_lane(loop))
        return loop_expand(loop, state, count_stretch);
    state->counts.accesses += (uint64_t)loop->iterations * loop->lane_count;
    return byte_counts_add_loop(&state->counts, &state->repeated, loop, state->owners.items);
}

static int add_groups(const struct byte_census *census, struct findings *findings,
                      struct error *error)
{
    struct footprint row = {0};
    struct packed packed = {0};
    bool is_packed = true;
    uint64_t previous = 0;
    ARRAY_EACH (group, &census->groups) {
        is_packed &=
            packed_add(&packed, group->accesses - previous) && packed_add(&packed, group->bytes);
        row.unique_bytes += group->bytes;
        previous = group->accesses;
    }
    int result = is_packed && packed_blob(&packed, &row.byte_groups)
                     ? findings_add(findings, &footprints_table, &row, error)
                     : error_no_memory(error);
    packed_free(&packed);
    return result;
}

static int add_functions(const struct byte_census *census, const struct trace_code *code,
                         struct findings *findings, struct error *error)
{
    for (size_t i = 0; i < census->function_bytes.count; i++) {
        struct footprint_function row = {0, code->function_instructions[i],
                                         census->function_bytes.items[i]};
        if (row.unique_bytes && findings_add(findings, &footprint_functions_table, &row, error))
            return -1;
    }
    return 0;
}

static int collect(void *untyped, uint64_t time, struct findings *findings, struct error *error)
{
    (void)time;
    struct footprint_state *state = untyped;
    state->lacks_repeats |= !repeated_lanes_flush(&state->repeated, &state->counts);
    if (state->lacks_repeats &&
        findings_note(findings, error,
                      "For --footprint: memory ran out, so the shares of accesses leave out some "
                      "repeated loops."))
        return -1;
    struct byte_census census = {0};
    int result = byte_census_take(&census, &state->counts, NULL) ? 0 : error_no_memory(error);
    if (result == 0 && (add_groups(&census, findings, error) ||
                        add_functions(&census, state->code, findings, error) ||
                        (state->sites && site_bytes_store(state->sites, findings, error))))
        result = -1;
    byte_census_free(&census);
    return result;
}

static int take_sites(void *settings, const char *text, struct error *error)
{
    (void)text, (void)error;
    ((struct footprint_settings *)settings)->has_sites = true;
    return 0;
}

static const struct analysis_option options[] = {
    {"footprint-sites", NULL, "also by access site, for Byfl's tables [off]", take_sites},
    {0},
};

const struct analysis footprint_analysis = {
    .name = "footprint",
    .help = "unique bytes, by function too, and the bytes that take each share of the accesses",
    .options = options,
    .settings_size = sizeof(struct footprint_settings),
    .default_settings = &(const struct footprint_settings){0},
    .needs = NEEDS_ACCESSES | NEEDS_FUNCTIONS,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch,
    .take_loop = take_loop,
    .collect = collect,
};
