#include "report/reuse/results.h"

#include <string.h>

enum { USUAL_CACHE_BYTES = 32 << 10, LEAST_USUAL_CACHE_LINES = 8 };

struct loading {
    const struct content *content;
    struct reuse_results *results;
    struct histogram histogram;
    size_t other_processes;  /* with other settings */
    struct reuse_totals all; /* whatever --thread says */
};

static int read_table(struct loading *loading, const struct table *table, enum section_rows which,
                      finding_visitor *take, struct error *error)
{
    return section_read(loading->content, &reuse_section, table, which, take, loading, error);
}

static int take_first_setting(void *context, const void *row, struct error *error)
{
    (void)error;
    struct reuse_setting *setting = &((struct loading *)context)->results->setting;
    if (!setting->line_bytes)
        *setting = *(const struct reuse_setting *)row;
    return 0;
}

static int take_setting(void *context, const void *opaque, struct error *error)
{
    (void)error;
    struct loading *loading = context;
    const struct reuse_setting *row = opaque, *first = &loading->results->setting;
    bool is_alike = row->line_bytes == first->line_bytes && row->accesses == first->accesses;
    loading->results->processes[row->process] = is_alike;
    loading->other_processes += !is_alike;
    return 0;
}

static int load_settings(struct loading *loading, struct error *error)
{
    const struct content *content = loading->content;
    struct reuse_results *results = loading->results;
    if (!(results->processes = calloc(content->profile->processes.count, sizeof(bool))))
        return error_no_memory(error);
    if (read_table(loading, &reuse_settings_table, OF_SERIES_PROCESS, take_first_setting, error) ||
        read_table(loading, &reuse_settings_table, OF_ALL_PROCESSES, take_first_setting, error) ||
        read_table(loading, &reuse_settings_table, OF_ALL_PROCESSES, take_setting, error))
        return -1;
    /* A process for which memory ran out at once has no rows. */
    results->is_empty =
        !results->setting.line_bytes && section_coverage(content, &reuse_section)->is_cut_short;
    if (results->is_empty)
        results->setting.line_bytes = 1;
    if (__builtin_popcountll(results->setting.line_bytes) != 1)
        return section_damaged(content, "it has no proper line size for --reuse", error);
    if (loading->other_processes == 0)
        return 0;
    return section_note(content, error,
                        "For --reuse: %zu of the processes had another --line-bytes or "
                        "--reuse-accesses, and are left out; --process or --rank chooses them.",
                        loading->other_processes);
}

static int decode(const struct loading *loading, struct blob blob, struct reuse_totals *totals,
                  struct error *error)
{
    return reuse_buckets_decode(blob, totals->buckets)
               ? 0
               : section_damaged(loading->content, "some reuse distances cannot be read", error);
}

static int add_to_totals(const struct loading *loading, struct reuse_totals *totals,
                         const struct reuse_totals *part, struct error *error)
{
    totals->touches += part->touches;
    if (reuse_bucket_sum(totals->buckets) + reuse_bucket_sum(part->buckets) > INT64_MAX ||
        totals->touches > INT64_MAX)
        return tally_overflow(&loading->content->tally, "the reuse distances", error);
    for (size_t b = 0; b < REUSE_BUCKETS; b++)
        totals->buckets[b] += part->buckets[b];
    return 0;
}

static int take_thread(void *context, const void *opaque, struct error *error)
{
    struct loading *loading = context;
    struct reuse_results *results = loading->results;
    const struct reuse_thread *row = opaque;
    if (!results->processes[row->process])
        return 0;
    struct reuse_part part = {row->process, row->thread, {.touches = row->touches}};
    if (decode(loading, row->buckets, &part.totals, error) ||
        add_to_totals(loading, &loading->all, &part.totals, error))
        return -1;
    if (!section_selects_thread(loading->content, row->thread)) {
        results->has_some_threads = true;
        return 0;
    }
    if (add_to_totals(loading, &results->totals, &part.totals, error))
        return -1;
    return array_push(&results->threads, part) ? 0 : error_no_memory(error);
}

static int take_phase(void *context, const void *opaque, struct error *error)
{
    struct loading *loading = context;
    const struct reuse_phase *row = opaque;
    struct reuse_part part = {row->process, row->phase, {.touches = row->touches}};
    if (decode(loading, row->buckets, &part.totals, error))
        return -1;
    return array_push(&loading->results->phases, part) ? 0 : error_no_memory(error);
}

void reuse_part_values(const struct reuse_results *results, const struct reuse_totals *totals,
                       uint64_t values[PART_MOST_VALUES])
{
    uint64_t misses = reuse_bucket_sum(totals->buckets);
    values[PART_TOUCHES] = totals->touches;
    values[PART_COLD] = totals->buckets[REUSE_COLD_BUCKET];
    for (size_t size = 0; size < results->sizes; size++) {
        misses -= totals->buckets[size];
        values[PART_CURVE + size] = misses;
    }
}

static int take_site(void *context, const void *opaque, struct error *error)
{
    struct loading *loading = context;
    struct reuse_results *results = loading->results;
    const struct reuse_site *row = opaque;
    if (!results->processes[row->process])
        return 0;
    struct reuse_totals totals;
    if (decode(loading, row->buckets, &totals, error))
        return -1;
    totals.touches = reuse_bucket_sum(totals.buckets);
    uint64_t values[PART_MOST_VALUES];
    reuse_part_values(results, &totals, values);
    struct place_sums *sums[] = {&results->functions, &results->lines,
                                 row->is_store ? &results->stores : &results->loads};
    for (size_t i = 0; i < LENGTH_OF(sums); i++)
        if (place_sums_add(sums[i], loading->content, row->instruction, values, error))
            return -1;
    return 0;
}

static int load_sites(struct loading *loading, struct error *error)
{
    struct reuse_results *results = loading->results;
    const size_t width = PART_CURVE + results->sizes;
    results->functions = (struct place_sums){.grain = PER_FUNCTION, .width = width};
    results->lines = (struct place_sums){.grain = PER_LINE, .width = width};
    results->loads = results->stores =
        (struct place_sums){.grain = PER_INSTRUCTION, .width = width};
    return read_table(loading, &reuse_sites_table, OF_ALL_PROCESSES, take_site, error);
}

static int take_distances(void *context, const void *opaque, struct error *error)
{
    struct loading *loading = context;
    const struct reuse_distances *row = opaque;
    struct error cause;
    if (loading->results->processes[row->process] &&
        histogram_add(&loading->histogram, row, &cause))
        return error_set(error, "cannot read the reuse distances in '%s': %.800s",
                         loading->content->path, cause.message);
    return 0;
}

bool reuse_wants_distances(const struct content *content)
{
    ARRAY_EACH (name, &content->options->views)
        if (strcmp(*name, "reuse_distances") == 0)
            return true;
    return false;
}

static int load_distances(struct loading *loading, struct error *error)
{
    struct reuse_results *results = loading->results;
    const uint64_t cold = results->totals.buckets[REUSE_COLD_BUCKET];
    if (results->has_some_threads)
        return section_note(loading->content, error,
                            "For --reuse: --thread narrows the curve and the histogram. The median "
                            "is not kept by thread, and the other tables are of whole processes.");
    if (read_table(loading, &reuse_distances_table, OF_ALL_PROCESSES, take_distances, error))
        return -1;
    if (loading->histogram.touches + cold != reuse_bucket_sum(results->totals.buckets))
        return section_damaged(loading->content, "its reuse distances do not add up", error);
    results->has_median =
        histogram_median(&loading->histogram, cold, &results->median, &results->deviation);
    if (reuse_wants_distances(loading->content) &&
        !histogram_list(&loading->histogram, &results->distances))
        return error_no_memory(error);
    return 0;
}

/* Up to the first size that holds the footprint, and every distance. */
static unsigned count_sizes(const uint64_t *buckets, uint64_t line_bytes)
{
    const uint64_t cold = buckets[REUSE_COLD_BUCKET];
    const unsigned line_bits = __builtin_ctzll(line_bytes);
    unsigned last = 0;
    while (last + 1 < REUSE_COLD_BUCKET && last + line_bits < 63 &&
           (UINT64_C(1) << last < cold || reuse_misses(buckets, last) > cold))
        last++;
    return last + 1;
}

static int choose_sizes(const struct loading *loading, struct error *error)
{
    const struct content *content = loading->content;
    struct reuse_results *results = loading->results;
    const uint64_t line_bytes = results->setting.line_bytes;
    const uint64_t least_usual = LEAST_USUAL_CACHE_LINES * line_bytes;
    results->cache_bytes = content->options->cache_bytes
                               ?: least_usual > USUAL_CACHE_BYTES ? least_usual
                                                                  : USUAL_CACHE_BYTES;
    if (results->cache_bytes < line_bytes)
        return error_set(error, "--cache-bytes is less than a line of '%s', which has %s",
                         content->path, figure_size(line_bytes).text);
    results->sizes = count_sizes(loading->all.buckets, line_bytes);
    results->cache_size = __builtin_ctzll(results->cache_bytes / line_bytes);
    if (results->cache_size >= results->sizes)
        results->cache_size = results->sizes - 1;
    results->code_misses = reuse_misses(loading->all.buckets, results->cache_size);
    return 0;
}

int reuse_results_load(const struct content *content, void *state, struct error *error)
{
    struct loading loading = {.content = content, .results = state};
    bool failed =
        load_settings(&loading, error) ||
        read_table(&loading, &reuse_threads_table, OF_ALL_PROCESSES, take_thread, error) ||
        read_table(&loading, &reuse_phases_table, OF_SERIES_PROCESS, take_phase, error) ||
        choose_sizes(&loading, error) || load_sites(&loading, error) ||
        load_distances(&loading, error);
    histogram_free(&loading.histogram);
    return failed ? -1 : 0;
}

void reuse_results_release(void *state)
{
    struct reuse_results *results = state;
    free(results->processes);
    array_free(&results->distances);
    array_free(&results->threads);
    array_free(&results->phases);
    place_sums_free(&results->functions);
    place_sums_free(&results->lines);
    place_sums_free(&results->loads);
    place_sums_free(&results->stores);
}
