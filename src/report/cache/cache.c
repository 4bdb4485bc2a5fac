/* The hierarchy and its totals. */
#include "report/cache/state.h"
#include "report/figure.h"

static uint64_t accesses_of(const struct cache_report *report, size_t level)
{
    return report->totals[level ? SUM_MISSES + level - 1 : SUM_ACCESSES];
}

/* Of the last level, whose traffic is with memory. */
static uint64_t memory_bytes(const struct cache_report *report, enum cache_sum sum)
{
    return report->setup.level_count ? report->totals[sum + report->setup.level_count - 1] : 0;
}

static void describe_totals(const struct content *content, size_t index, struct row *row)
{
    static const char *const sources[] = {"host", "user", "default"};
    const struct cache_report *report = cache_report_of(content);
    (void)index;
    row_text(row, sources[report->setup.model.source]);
    row_count(row, report->setup.model.line_bytes);
    row_count(row, report->setup.model.share);
    for (int sum = SUM_OPERATIONS; sum <= SUM_NON_TEMPORAL_BYTES; sum++)
        row_count(row, report->totals[sum]);
    row_count(row, memory_bytes(report, SUM_BYTES_READ));
    row_count(row, memory_bytes(report, SUM_BYTES_WRITTEN));
}

static const struct view view_cache_totals = {
    .name = "cache_totals",
    .title = "Cache totals",
    .columns =
        (const struct view_column[]){
            {"source", NULL, SHOW_WORD, NULL},
            {"line_bytes", NULL, SHOW_SIZE, NULL},
            {"share", NULL, SHOW_PLAIN, NULL},
            {"operations", NULL, SHOW_COUNT, NULL},
            {"misaligned", NULL, SHOW_COUNT, NULL},
            {"non_temporal_stores", NULL, SHOW_COUNT, NULL},
            {"non_temporal_bytes", NULL, SHOW_BYTES, NULL},
            {"memory_bytes_read", NULL, SHOW_BYTES, NULL},
            {"memory_bytes_written", NULL, SHOW_BYTES, NULL},
            {0},
        },
    .layout = LAYOUT_FIELDS,
    .only = IN_JSON | IN_CSV,
    .describe = describe_totals,
};

static size_t count_levels(const struct content *content)
{
    return cache_report_of(content)->setup.level_count;
}

static void describe_level(const struct content *content, size_t index, struct row *row)
{
    const struct cache_report *report = cache_report_of(content);
    const struct cache_level_row *level = &report->setup.levels[index];
    const uint64_t *sums = report->totals + index;
    uint64_t accesses = accesses_of(report, index), misses = sums[SUM_MISSES];
    row_count(row, level->level);
    row_count(row, (uint64_t)level->sets * level->ways * report->setup.model.line_bytes);
    row_count(row, level->sets);
    row_count(row, level->ways);
    row_count(row, level->is_shared);
    row_count(row, accesses);
    row_count(row, accesses - cache_capped(misses, accesses));
    row_count(row, misses);
    row_share(row, cache_capped(misses, accesses), accesses);
    row_count(row, misses - sums[SUM_STORE_MISSES]);
    row_count(row, sums[SUM_STORE_MISSES]);
    row_count(row, sums[SUM_WRITE_BACKS]);
    row_count(row, sums[SUM_REMOTE_HITS]);
    row_count(row, sums[SUM_BYTES_READ]);
    row_count(row, sums[SUM_BYTES_WRITTEN]);
    row_text(row, level->is_shared ? "shared" : "private");
}

static bool put_model(const struct content *content, FILE *out)
{
    static const char *const sources[] = {"The host's caches", "The caches of --cache-levels",
                                          "Default caches"};
    const struct cache_model_row *model = &cache_report_of(content)->setup.model;
    struct figure share = {""};
    if (model->share > 1)
        share = figure_format(" The sizes of shared levels are 1/%u of the whole.", model->share);
    return section_put_text(
        content, out, "%s, modelled as LRU with lines of %s and no prefetching.%s",
        sources[model->source], figure_size(model->line_bytes).text, share.text);
}

static bool put_remote_hits(const struct content *content, FILE *out)
{
    const struct cache_report *report = cache_report_of(content);
    char list[CACHE_MOST_LEVELS * sizeof(struct figure)] = "";
    size_t length = 0;
    for (unsigned i = 0; i < report->setup.level_count; i++)
        if (report->totals[SUM_REMOTE_HITS + i])
            length +=
                snprintf(list + length, sizeof list - length, "%s%s in L%u", length ? ", " : "",
                         figure_scaled(report->totals[SUM_REMOTE_HITS + i], "").text, i + 1);
    return !length || section_put_text(content, out,
                                       "Hits on lines that another thread touched last: %s.", list);
}

static bool put_remarks(const struct content *content, FILE *out)
{
    const struct cache_report *report = cache_report_of(content);
    const uint64_t *totals = report->totals;
    return section_put_text(content, out, "Misaligned: %s of %s loads and stores (%s).",
                            figure_scaled(totals[SUM_MISALIGNED], "").text,
                            figure_scaled(totals[SUM_OPERATIONS], "").text,
                            figure_share(totals[SUM_MISALIGNED], totals[SUM_OPERATIONS]).text) &&
           (!totals[SUM_NON_TEMPORAL] ||
            section_put_text(content, out,
                             "Non-temporal stores: %s, which wrote %s past the caches.",
                             figure_scaled(totals[SUM_NON_TEMPORAL], "").text,
                             figure_scaled(totals[SUM_NON_TEMPORAL_BYTES], "B").text)) &&
           put_remote_hits(content, out);
}

static const struct view view_cache_levels;

static bool put_levels(const struct content *content, size_t top, FILE *out)
{
    if (!count_levels(content))
        return section_put_text(content, out, "Nothing was modelled.");
    return put_model(content, out) && section_put_table(content, &view_cache_levels, top, out) &&
           put_remarks(content, out);
}

static const struct view view_cache_levels = {
    .name = "cache_levels",
    .key = "levels",
    .title = "Caches",
    .columns =
        (const struct view_column[]){
            {"level", "level", SHOW_ID, NULL},
            {"bytes", "size", SHOW_SIZE, NULL},
            {"sets", NULL, SHOW_PLAIN, NULL},
            {"ways", "ways", SHOW_PLAIN, NULL},
            {"shared", NULL, SHOW_FLAG, NULL},
            {"accesses", "accesses", SHOW_COUNT, NULL},
            {"hits", NULL, SHOW_COUNT, NULL},
            {"misses", "misses", SHOW_COUNT, NULL},
            {"miss_ratio", "ratio", SHOW_PERCENT, NULL},
            {"load_misses", NULL, SHOW_COUNT, NULL},
            {"store_misses", "by stores", SHOW_COUNT, NULL},
            {"write_backs", NULL, SHOW_COUNT, NULL},
            {"remote_hits", NULL, SHOW_COUNT, NULL},
            {"bytes_read", "read in", SHOW_BYTES, NULL},
            {"bytes_written", "written out", SHOW_BYTES, NULL},
            {NULL, "use", SHOW_WORD, NULL},
            {0},
        },
    .order = ORDER_FIXED,
    .in_overview = true,
    .row_count = count_levels,
    .describe = describe_level,
    .put_text = put_levels,
};

static void summarize(const struct content *content, FILE *out)
{
    const struct cache_report *report = cache_report_of(content);
    if (!report->totals[SUM_OPERATIONS])
        return;
    for (unsigned i = 0; i < report->setup.level_count; i++)
        fprintf(out, "%sL%u %s", i ? ", " : "cache misses: ", i + 1,
                figure_scaled(report->totals[SUM_MISSES + i], "").text);
    fprintf(out, "; memory: %s read, %s written\n",
            figure_scaled(memory_bytes(report, SUM_BYTES_READ), "B").text,
            figure_scaled(memory_bytes(report, SUM_BYTES_WRITTEN), "B").text);
}

const struct section cache_section = {
    .analysis = "cache",
    .name = "cache",
    .views =
        (const struct view *const[]){&view_cache_totals, &view_cache_levels, &cache_view_functions,
                                     &cache_view_lines, &cache_view_instructions,
                                     &cache_view_sweep_totals, &cache_view_sweep, NULL},
    .csv_view = &view_cache_levels,
    .depends_on_order = true,
    .state_size = sizeof(struct cache_report),
    .load = cache_report_load,
    .release = cache_report_release,
    .summarize = summarize,
};
