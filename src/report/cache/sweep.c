/* The sweep over set counts. Text has miss ratios by size and ways; JSON and CSV have every count.
 */
#include "report/cache/state.h"

enum { TEXT_WAY_BITS = 6 };

static bool has_sweep(const struct content *content)
{
    return cache_report_of(content)->sweep_hits;
}

static void describe_totals(const struct content *content, size_t index, struct row *row)
{
    const struct cache_sweep_row *sweep = &cache_report_of(content)->sweep;
    (void)index;
    row_count(row, sweep->accesses);
    row_count(row, sweep->private_cold);
    row_count(row, sweep->shared_cold);
}

const struct view cache_view_sweep_totals = {
    .name = "cache_sweep_totals",
    .key = "sweep_totals",
    .title = "Totals of the cache sweep",
    .columns = (const struct view_column[]){{"accesses", NULL, SHOW_COUNT, NULL},
                                            {"private_cold", NULL, SHOW_COUNT, NULL},
                                            {"shared_cold", NULL, SHOW_COUNT, NULL},
                                            {0}},
    .layout = LAYOUT_OBJECT,
    .only = IN_JSON | IN_CSV,
    .is_present = has_sweep,
    .describe = describe_totals,
};

static size_t count_caches(const struct content *content)
{
    const struct cache_sweep_row *sweep = &cache_report_of(content)->sweep;
    return (size_t)sweep->set_bits * sweep->ways;
}

static void describe_cache(const struct content *content, size_t index, struct row *row)
{
    const struct cache_report *report = cache_report_of(content);
    const struct cache_sweep_hits *hits = &report->sweep_hits[index];
    uint64_t sets = UINT64_C(1) << index / report->sweep.ways,
             ways = index % report->sweep.ways + 1;
    row_count(row, sets);
    row_count(row, ways);
    row_count(row, sets * ways * report->setup.model.line_bytes);
    row_count(row, report->sweep.accesses - hits->private_hits);
    row_count(row, report->sweep.accesses - hits->shared_hits);
    row_count(row, hits->remote_hits);
}

/* Row n is for caches of 2^n lines. */
static size_t count_sizes(const struct content *content)
{
    const struct cache_sweep_row *sweep = &cache_report_of(content)->sweep;
    size_t way_bits = 31 - __builtin_clz(sweep->ways);
    return sweep->set_bits + (way_bits < TEXT_WAY_BITS ? way_bits : TEXT_WAY_BITS - 1);
}

static void describe_size(const struct content *content, size_t index, bool is_shared,
                          struct row *row)
{
    const struct cache_report *report = cache_report_of(content);
    const struct cache_sweep_row *sweep = &report->sweep;
    row_count(row, (uint64_t)report->setup.model.line_bytes << index);
    for (size_t bits = 0; bits < TEXT_WAY_BITS; bits++) {
        size_t ways = (size_t)1 << bits;
        if (bits > index || index - bits >= sweep->set_bits || ways > sweep->ways) {
            row_empty(row);
            continue;
        }
        struct cache_sweep_hits hits = report->sweep_hits[(index - bits) * sweep->ways + ways - 1];
        row_share(row, sweep->accesses - (is_shared ? hits.shared_hits : hits.private_hits),
                  sweep->accesses);
    }
}

static void describe_private_size(const struct content *content, size_t index, struct row *row)
{
    describe_size(content, index, false, row);
}

static void describe_shared_size(const struct content *content, size_t index, struct row *row)
{
    describe_size(content, index, true, row);
}

static bool put_ratios(const struct content *content, bool is_shared, const char *caption,
                       FILE *out)
{
    static const struct view_column columns[TEXT_WAY_BITS + 2] = {
        {NULL, "size", SHOW_SIZE, NULL},       {NULL, "1 way", SHOW_PERCENT, NULL},
        {NULL, "2 ways", SHOW_PERCENT, NULL},  {NULL, "4 ways", SHOW_PERCENT, NULL},
        {NULL, "8 ways", SHOW_PERCENT, NULL},  {NULL, "16 ways", SHOW_PERCENT, NULL},
        {NULL, "32 ways", SHOW_PERCENT, NULL},
    };
    const struct view table = {.columns = columns,
                               .order = ORDER_FIXED,
                               .row_count = count_sizes,
                               .describe =
                                   is_shared ? describe_shared_size : describe_private_size};
    return section_put_text(content, out, "Miss ratios of one LRU cache%s:", caption) &&
           section_put_table(content, &table, SIZE_MAX, out);
}

static bool put_sweep(const struct content *content, size_t top, FILE *out)
{
    (void)top;
    const struct cache_report *report = cache_report_of(content);
    bool differ = false;
    for (size_t i = 0; i < count_caches(content); i++)
        differ |= report->sweep_hits[i].private_hits != report->sweep_hits[i].shared_hits;
    if (!differ)
        return put_ratios(content, true, "", out);
    return put_ratios(content, false, " for each thread", out) &&
           put_ratios(content, true, " for all threads of a process", out);
}

const struct view cache_view_sweep = {
    .name = "cache_sweep",
    .key = "sweep",
    .title = "Cache sweep",
    .columns = (const struct view_column[]){{"sets", NULL, SHOW_PLAIN, NULL},
                                            {"ways", NULL, SHOW_PLAIN, NULL},
                                            {"bytes", NULL, SHOW_SIZE, NULL},
                                            {"private_misses", NULL, SHOW_COUNT, NULL},
                                            {"shared_misses", NULL, SHOW_COUNT, NULL},
                                            {"remote_hits", NULL, SHOW_COUNT, NULL},
                                            {0}},
    .order = ORDER_FIXED,
    .in_overview = true,
    .is_present = has_sweep,
    .row_count = count_caches,
    .describe = describe_cache,
    .put_text = put_sweep,
};
