/* The footprint, reuse distances and the cache model. */
#include <inttypes.h>

#include "report/byfl/model.h"
#include "report/cache/state.h"
#include "report/footprint/footprint.h"
#include "report/reuse/results.h"

static int take_targets(void *context, const void *untyped, struct error *error)
{
    (void)error;
    struct byfl_model *model = context;
    const struct footprint_target_row *row = untyped;
    model->has_targets = true;
    model->targets.single_bytes += row->single_bytes;
    model->targets.multiple_bytes += row->multiple_bytes;
    return 0;
}

int byfl_load_footprint(struct byfl_model *model, struct error *error)
{
    size_t count;
    const struct byte_group *groups = footprint_groups(model->content, &count);
    for (size_t i = 0; i < count; i++) {
        model->footprint.bytes += groups[i].bytes;
        model->footprint.accesses += groups[i].bytes * groups[i].accesses;
        if (!array_push(&model->covers, model->footprint))
            return error_no_memory(error);
    }
    return section_read(model->content, &footprint_section, &footprint_targets_table,
                        OF_ALL_PROCESSES, take_targets, model, error);
}

uint64_t byfl_half_bytes(const struct byfl_model *model)
{
    ARRAY_EACH (cover, &model->covers)
        if (cover->accesses >= model->footprint.accesses - cover->accesses)
            return cover->bytes;
    return 0;
}

const struct byfl_cover *byfl_next_cover(const struct byfl_model *model,
                                         const struct byfl_cover *from, unsigned steps)
{
    uint64_t last = from ? from->accesses : 0, all = model->footprint.accesses;
    for (size_t i = from ? from + 1 - model->covers.items : 0; i < model->covers.count; i++)
        if (model->covers.items[i].accesses - last > all / steps || i + 1 == model->covers.count)
            return &model->covers.items[i];
    return NULL;
}

static bool settle_distances(struct byfl_scope *scope, uint64_t line_bytes)
{
    scope->has_median =
        histogram_median(&scope->histogram, scope->cold, &scope->median, &scope->deviation);
    scope->median = scope->has_median ? scope->median * line_bytes : UINT64_MAX;
    scope->deviation = scope->has_median ? scope->deviation * line_bytes : 0;
    if (!histogram_list(&scope->histogram, &scope->distances))
        return false;
    ARRAY_EACH (entry, &scope->distances)
        entry->distance *= line_bytes;
    return true;
}

static int take_distances(void *context, const void *untyped, struct error *error)
{
    struct byfl_model *model = context;
    const struct reuse_distances *row = untyped;
    return reuse_results_of(model->content)->processes[row->process]
               ? histogram_add(&model->program.histogram, row, error)
               : 0;
}

int byfl_load_reuse(struct byfl_model *model, struct error *error)
{
    const struct reuse_results *results = reuse_results_of(model->content);
    uint64_t line_bytes = results->setting.line_bytes;
    model->program.cold = results->totals.buckets[REUSE_COLD_BUCKET];
    if (section_read(model->content, &reuse_section, &reuse_distances_table, OF_ALL_PROCESSES,
                     take_distances, model, error))
        return -1;
    bool has_memory = settle_distances(&model->program, line_bytes);
    ARRAY_EACH (tag, &model->tags)
        has_memory = has_memory && settle_distances(tag, line_bytes);
    if (!has_memory)
        return error_no_memory(error);
    return line_bytes == 1 ? 0
                           : section_note(model->content, error,
                                          "Reuse distances are of lines of %" PRIu64
                                          " bytes, times that size; --line-bytes 1 gives Byfl's.",
                                          line_bytes);
}

static int take_deep_sweep(void *accesses, const void *row, struct error *error)
{
    (void)error;
    *(uint64_t *)accesses += ((const struct cache_sweep_row *)row)->accesses;
    return 0;
}

static int take_deep_hits(void *context, const void *row, struct error *error)
{
    struct byfl_model *model = context;
    return array_push(&model->depths, *(const struct cache_depth_row *)row)
               ? 0
               : error_no_memory(error);
}

static int compare_depths(const void *left, const void *right)
{
    const struct cache_depth_row *a = left, *b = right;
    return COMPARE(a->set_bits, b->set_bits) ?: COMPARE(a->depth, b->depth);
}

static void merge_depths(struct byfl_model *model)
{
    size_t kept = 0;
    array_sort(&model->depths, compare_depths);
    ARRAY_EACH (row, &model->depths) {
        struct cache_depth_row *last = kept ? &model->depths.items[kept - 1] : NULL;
        if (last && compare_depths(last, row) == 0) {
            last->private_hits += row->private_hits;
            last->shared_hits += row->shared_hits;
            last->remote_hits += row->remote_hits;
        } else {
            model->depths.items[kept++] = *row;
        }
    }
    model->depths.count = kept;
}

/* The report has the hits of each number of ways, and so of all depths up to that. */
static bool add_shallow_depths(struct byfl_model *model, const struct cache_report *report)
{
    for (size_t i = 0; i < (size_t)report->sweep.set_bits * report->sweep.ways; i++) {
        uint32_t depth = i % report->sweep.ways + 1;
        struct cache_sweep_hits hits = report->sweep_hits[i], before = {0};
        if (depth > 1)
            before = report->sweep_hits[i - 1];
        if (!array_push(&model->depths,
                        (struct cache_depth_row){0, i / report->sweep.ways, depth,
                                                 hits.private_hits - before.private_hits,
                                                 hits.shared_hits - before.shared_hits,
                                                 hits.remote_hits - before.remote_hits}))
            return false;
    }
    return true;
}

int byfl_load_depths(struct byfl_model *model, struct error *error)
{
    const struct content *content = model->content;
    const struct cache_report *report = cache_report_of(content);
    uint64_t deep_accesses = 0;
    if (!report->sweep_hits)
        return 0;
    if (!add_shallow_depths(model, report))
        return error_no_memory(error);
    if (section_read(content, &cache_section, &cache_deep_sweeps_table, OF_ALL_PROCESSES,
                     take_deep_sweep, &deep_accesses, error))
        return -1;
    if (deep_accesses != report->sweep.accesses)
        return section_note(content, error,
                            "The cache model has LRU search distances only up to %u; --sweep-ways "
                            "all gives the rest.",
                            report->sweep.ways);
    if (section_read(content, &cache_section, &cache_deep_hits_table, OF_ALL_PROCESSES,
                     take_deep_hits, model, error))
        return -1;
    merge_depths(model);
    return 0;
}
