/* Reads the findings of --cache. Counts from different hierarchies do not add up, so only the
 * processes that were modelled like the first are taken. */
#include "report/cache/state.h"
#include "report/objects/objects.h"

struct loading {
    const struct content *content;
    struct cache_report *report;
    struct cache_setup *setups; /* by process */
};

static int take_model(void *context, const void *given, struct error *error)
{
    (void)error;
    const struct cache_model_row *row = given;
    ((struct loading *)context)->setups[row->process].model = *row;
    return 0;
}

static int take_level(void *context, const void *given, struct error *error)
{
    const struct loading *loading = context;
    const struct cache_level_row *row = given;
    struct cache_setup *setup = &loading->setups[row->process];
    if (row->level != setup->level_count + 1 || !setup->model.line_bytes)
        return section_damaged(loading->content, "its cache levels are out of order", error);
    setup->levels[setup->level_count++] = *row;
    return 0;
}

static int take_sweep(void *context, const void *given, struct error *error)
{
    (void)error;
    const struct cache_sweep_row *row = given;
    ((struct loading *)context)->setups[row->process].sweep = *row;
    return 0;
}

static bool is_alike(const struct loading *loading, int32_t process)
{
    const struct cache_setup *first = &loading->report->setup, *other = &loading->setups[process];
    if (first->level_count != other->level_count ||
        first->model.line_bytes != other->model.line_bytes)
        return false;
    for (unsigned i = 0; i < first->level_count; i++)
        if (first->levels[i].sets != other->levels[i].sets ||
            first->levels[i].ways != other->levels[i].ways ||
            first->levels[i].is_shared != other->levels[i].is_shared)
            return false;
    return first->level_count > 0;
}

static bool sweeps_alike(const struct loading *loading, int32_t process)
{
    const struct cache_sweep_row *first = &loading->report->sweep;
    const struct cache_sweep_row *other = &loading->setups[process].sweep;
    return is_alike(loading, process) && first->ways && first->ways == other->ways &&
           first->set_bits == other->set_bits;
}

static int overflow(const struct loading *loading, struct error *error)
{
    return tally_overflow(&loading->content->tally, "the cache model's counts", error);
}

/* These return false on overflow. */

static bool add_to(uint64_t *sum, uint64_t value)
{
    return !__builtin_add_overflow(*sum, value, sum);
}

static bool spell_out_level(const struct cache_site_row *row, unsigned i, uint64_t line_bytes,
                            uint64_t *values)
{
    uint64_t *read = &values[SUM_BYTES_READ + i], *written = &values[SUM_BYTES_WRITTEN + i];
    values[SUM_MISSES + i] = row->misses[i];
    values[SUM_STORE_MISSES + i] = row->is_store ? row->misses[i] : 0;
    values[SUM_WRITE_BACKS + i] = row->write_backs[i];
    values[SUM_REMOTE_HITS + i] = row->remote_hits[i];
    return !__builtin_mul_overflow(row->misses[i], line_bytes, read) &&
           !__builtin_mul_overflow(row->write_backs[i], line_bytes, written) &&
           add_to(written, row->non_temporal_bytes) && add_to(&values[SUM_BYTES + i], *read) &&
           add_to(&values[SUM_BYTES + i], *written) &&
           add_to(&values[SUM_WEIGHT], values[SUM_BYTES + i]);
}

static int take_site(void *context, const void *given, struct error *error)
{
    const struct loading *loading = context;
    const struct cache_site_row *row = given;
    struct cache_report *report = loading->report;
    if (!is_alike(loading, row->process) ||
        !section_selects_instruction(loading->content, row->instruction))
        return 0;
    uint64_t values[CACHE_SUMS] = {
        [SUM_OPERATIONS] = row->operations,     [SUM_MISALIGNED] = row->misaligned,
        [SUM_NON_TEMPORAL] = row->non_temporal, [SUM_NON_TEMPORAL_BYTES] = row->non_temporal_bytes,
        [SUM_ACCESSES] = row->accesses,
    };
    for (unsigned i = 0; i < report->setup.level_count; i++)
        if (!spell_out_level(row, i, report->setup.model.line_bytes, values))
            return overflow(loading, error);
    for (size_t i = 0; i < CACHE_SUMS; i++)
        if (!add_to(&report->totals[i], values[i]))
            return overflow(loading, error);
    for (size_t i = 0; i < CACHE_GRAINS; i++)
        if (place_sums_add(&report->places[i], loading->content, row->instruction, values, error))
            return -1;
    return 0;
}

static bool add_hits(struct cache_sweep_hits *sum, struct cache_sweep_hits hits)
{
    return add_to(&sum->private_hits, hits.private_hits) &&
           add_to(&sum->shared_hits, hits.shared_hits) &&
           add_to(&sum->remote_hits, hits.remote_hits);
}

static int take_depth(void *context, const void *given, struct error *error)
{
    const struct loading *loading = context;
    const struct cache_depth_row *row = given;
    const struct cache_report *report = loading->report;
    if (!sweeps_alike(loading, row->process))
        return 0;
    if (row->set_bits >= report->sweep.set_bits || row->depth > report->sweep.ways)
        return section_damaged(loading->content, "a cache depth is outside its sweep", error);
    struct cache_sweep_hits hits = {row->private_hits, row->shared_hits, row->remote_hits};
    return add_hits(&report->sweep_hits[row->set_bits * report->sweep.ways + row->depth - 1], hits)
               ? 0
               : overflow(loading, error);
}

/* A cache of so many ways hits at every depth up to that. */
static int accumulate_depths(const struct loading *loading, struct error *error)
{
    const struct cache_sweep_row *sweep = &loading->report->sweep;
    struct cache_sweep_hits *hits = loading->report->sweep_hits;
    for (size_t i = 0; i < (size_t)sweep->set_bits * sweep->ways; i++)
        if ((i % sweep->ways && !add_hits(&hits[i], hits[i - 1])) ||
            hits[i].private_hits > sweep->accesses || hits[i].shared_hits > sweep->accesses)
            return section_damaged(loading->content, "its cache sweep has too many hits", error);
    return 0;
}

static int read_table(struct loading *loading, const struct table *table, finding_visitor *take,
                      struct error *error)
{
    return section_read(loading->content, &cache_section, table, OF_ALL_PROCESSES, take, loading,
                        error);
}

static int load_sweep(struct loading *loading, size_t alike_count, struct error *error)
{
    struct cache_report *report = loading->report;
    struct cache_sweep_row *sum = &report->sweep;
    const struct content *content = loading->content;
    size_t swept = 0;
    for (int32_t process = 0; (size_t)process < content->profile->processes.count; process++) {
        const struct cache_sweep_row *row = &loading->setups[process].sweep;
        if (!sum->ways && is_alike(loading, process))
            *sum = (struct cache_sweep_row){.set_bits = row->set_bits, .ways = row->ways};
        if (!sweeps_alike(loading, process))
            continue;
        swept++;
        if (!add_to(&sum->accesses, row->accesses) ||
            !add_to(&sum->private_cold, row->private_cold) ||
            !add_to(&sum->shared_cold, row->shared_cold))
            return overflow(loading, error);
    }
    size_t cache_count = (size_t)sum->set_bits * sum->ways;
    if (!cache_count)
        return 0;
    if (swept < alike_count &&
        section_note(content, error,
                     "The cache sweep covers %zu of %zu processes. The others had another or none.",
                     swept, alike_count))
        return -1;
    report->sweep_hits = calloc(cache_count, sizeof *report->sweep_hits);
    if (!report->sweep_hits)
        return error_no_memory(error);
    return read_table(loading, &cache_depths_table, take_depth, error)
               ? -1
               : accumulate_depths(loading, error);
}

/* A process for which memory ran out at once has no rows. */
static void choose_setup(const struct loading *loading, const struct coverage *coverage)
{
    struct cache_setup *setup = &loading->report->setup;
    *setup = loading->setups[coverage->process];
    for (size_t i = 0; !setup->level_count && i < loading->content->profile->processes.count; i++)
        *setup = loading->setups[i];
}

static int load_alike(struct loading *loading, struct error *error)
{
    const struct content *content = loading->content;
    size_t alike = 0, modelled = 0;
    if (!(loading->report->processes = calloc(content->profile->processes.count, sizeof(bool))))
        return error_no_memory(error);
    choose_setup(loading, section_coverage(content, &cache_section));
    cache_choose_columns(loading->report);
    for (int32_t process = 0; (size_t)process < content->profile->processes.count; process++) {
        alike += loading->report->processes[process] = is_alike(loading, process);
        modelled += loading->setups[process].level_count > 0;
    }
    if (alike < modelled &&
        section_note(content, error,
                     "The cache figures cover %zu of %zu processes. The others were modelled with "
                     "other caches; choose them with --rank or --process.%s",
                     alike, modelled,
                     section_coverage(content, &objects_section)
                         ? " The misses of objects are summed over all."
                         : ""))
        return -1;
    return read_table(loading, &cache_sites_table, take_site, error)
               ? -1
               : load_sweep(loading, alike, error);
}

int cache_report_load(const struct content *content, void *state, struct error *error)
{
    struct loading loading = {content, state,
                              calloc(content->profile->processes.count, sizeof *loading.setups)};
    if (!loading.setups)
        return error_no_memory(error);
    for (int grain = 0; grain < CACHE_GRAINS; grain++)
        loading.report->places[grain] = (struct place_sums){.grain = grain, .width = CACHE_SUMS};
    bool failed = read_table(&loading, &cache_models_table, take_model, error) ||
                  read_table(&loading, &cache_levels_table, take_level, error) ||
                  read_table(&loading, &cache_sweeps_table, take_sweep, error) ||
                  load_alike(&loading, error);
    free(loading.setups);
    return failed ? -1 : 0;
}

void cache_report_release(void *state)
{
    struct cache_report *report = state;
    for (size_t i = 0; i < CACHE_GRAINS; i++)
        place_sums_free(&report->places[i]);
    free(report->sweep_hits);
    free(report->processes);
}
