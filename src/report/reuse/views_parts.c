/* The misses of each function, line, site, thread and phase. */
#include "report/reuse/results.h"

static const struct view_column curve_fields[] = {{"misses", NULL, SHOW_COUNT, NULL}, {0}};

/* clang-format off */
#define CODE_MISS_COLUMNS                                                                          \
    {"misses", "misses", SHOW_COUNT, NULL},                                                        \
    {NULL, "share", SHOW_PERCENT, NULL},                                                           \
    {"miss_ratio", "miss ratio", SHOW_PERCENT, NULL},                                              \
    {"cold", "cold", SHOW_COUNT, NULL},                                                            \
    {"touches", NULL, SHOW_COUNT, NULL},                                                           \
    {"curve", NULL, SHOW_LIST, curve_fields}
#define CURVE_COLUMNS                                                                              \
    {"touches", "touches", SHOW_COUNT, NULL},                                                      \
    {"cold", "cold", SHOW_COUNT, NULL},                                                            \
    {NULL, "4 KiB", SHOW_PERCENT, NULL},                                                           \
    {NULL, "32 KiB", SHOW_PERCENT, NULL},                                                          \
    {NULL, "256 KiB", SHOW_PERCENT, NULL},                                                         \
    {NULL, "2 MiB", SHOW_PERCENT, NULL},                                                           \
    {NULL, "16 MiB", SHOW_PERCENT, NULL},                                                          \
    {"curve", NULL, SHOW_LIST, curve_fields}
/* clang-format on */
static const uint64_t column_bytes[] = {4 << 10, 32 << 10, 256 << 10, 2 << 20, 16 << 20};

static void row_curve(struct row *row, const struct reuse_results *results, const uint64_t *values)
{
    size_t list = row_begin_list(row);
    for (size_t size = 0; size < results->sizes; size++)
        row_count(row, values[PART_CURVE + size]);
    row_end_list(row, list);
}

static void row_code_misses(struct row *row, const struct reuse_results *results,
                            const uint64_t *values)
{
    const uint64_t misses = values[PART_CURVE + results->cache_size];
    row_count(row, misses);
    row_share(row, misses, results->code_misses);
    row_miss_ratio(row, misses, values[PART_TOUCHES]);
    row_count(row, values[PART_COLD]);
    row_count(row, values[PART_TOUCHES]);
    row_curve(row, results, values);
}

static bool stand_by_misses(const struct content *content, const struct place_sums *sums,
                            struct standing *standing)
{
    return place_sums_stand(sums, content, PART_CURVE + reuse_results_of(content)->cache_size,
                            standing);
}

static bool put_code_table(const struct content *content, const struct view *view, size_t top,
                           FILE *out)
{
    return section_put_text(
               content, out, "In a cache of %s%s.",
               figure_size(reuse_results_of(content)->cache_bytes).text,
               content->options->cache_bytes ? "" : "; --cache-bytes chooses another size") &&
           section_put_table(content, view, top, out);
}

static size_t count_functions(const struct content *content)
{
    return reuse_results_of(content)->functions.instructions.count;
}

static void describe_function(const struct content *content, size_t index, struct row *row)
{
    const struct reuse_results *results = reuse_results_of(content);
    row_function(row, content, results->functions.instructions.items[index]);
    row_code_misses(row, results, place_sums_row(&results->functions, index));
}

static bool stand_function(const struct content *content, struct standing *standing)
{
    return stand_by_misses(content, &reuse_results_of(content)->functions, standing);
}

static bool put_functions(const struct content *content, size_t top, FILE *out)
{
    return put_code_table(content, &view_reuse_functions, top, out);
}

const struct view view_reuse_functions = {
    "reuse_functions",
    "Reuse: misses by function",
    (const struct view_column[]){FUNCTION_COLUMNS, CODE_MISS_COLUMNS, {0}},
    .key = "functions",
    .row_count = count_functions,
    .describe = describe_function,
    .stand = stand_function,
    .put_text = put_functions,
    .in_overview = true,
};

static size_t count_lines(const struct content *content)
{
    return reuse_results_of(content)->lines.instructions.count;
}

static void describe_line(const struct content *content, size_t index, struct row *row)
{
    const struct reuse_results *results = reuse_results_of(content);
    row_line(row, content, results->lines.instructions.items[index]);
    row_code_misses(row, results, place_sums_row(&results->lines, index));
}

static bool stand_line(const struct content *content, struct standing *standing)
{
    return stand_by_misses(content, &reuse_results_of(content)->lines, standing);
}

static bool put_lines(const struct content *content, size_t top, FILE *out)
{
    return put_code_table(content, &view_reuse_lines, top, out);
}

const struct view view_reuse_lines = {
    "reuse_lines",
    "Reuse: misses by line",
    (const struct view_column[]){LINE_COLUMNS, CODE_MISS_COLUMNS, {0}},
    .key = "lines",
    .row_count = count_lines,
    .describe = describe_line,
    .stand = stand_line,
    .put_text = put_lines,
    .in_overview = true,
};

static size_t count_sites(const struct content *content)
{
    const struct reuse_results *results = reuse_results_of(content);
    return results->loads.instructions.count + results->stores.instructions.count;
}

/* The stores follow the loads. `index` becomes a row of the result. */
static const struct place_sums *sums_of_site(const struct reuse_results *results, size_t *index)
{
    if (*index < results->loads.instructions.count)
        return &results->loads;
    *index -= results->loads.instructions.count;
    return &results->stores;
}

static void describe_site(const struct content *content, size_t index, struct row *row)
{
    const struct reuse_results *results = reuse_results_of(content);
    const struct place_sums *sums = sums_of_site(results, &index);
    row_text(row, sums == &results->loads ? "load" : "store");
    row_instruction(row, content, sums->instructions.items[index]);
    row_code_misses(row, results, place_sums_row(sums, index));
}

static bool stand_site(const struct content *content, struct standing *standing)
{
    const size_t row = standing->row;
    stand_by_misses(content, sums_of_site(reuse_results_of(content), &standing->row), standing);
    standing->row = row;
    return true;
}

static bool put_sites(const struct content *content, size_t top, FILE *out)
{
    return put_code_table(content, &view_reuse_sites, top, out);
}

const struct view view_reuse_sites = {
    "reuse_sites",
    "Reuse: misses by access site",
    (const struct view_column[]){
        {"access", "access", SHOW_WORD, NULL}, INSTRUCTION_COLUMNS, CODE_MISS_COLUMNS, {0}},
    .key = "sites",
    .row_count = count_sites,
    .describe = describe_site,
    .stand = stand_site,
    .put_text = put_sites,
};

/* Fills in an id, a process and CURVE_COLUMNS. */
static void row_part(struct row *row, const struct reuse_results *results,
                     const struct reuse_part *part)
{
    uint64_t values[PART_MOST_VALUES];
    reuse_part_values(results, &part->totals, values);
    row_signed(row, part->id);
    row_id(row, part->process);
    row_count(row, values[PART_TOUCHES]);
    row_count(row, values[PART_COLD]);
    for (size_t i = 0; i < LENGTH_OF(column_bytes); i++) {
        const uint64_t lines = column_bytes[i] / results->setting.line_bytes;
        if (lines)
            row_miss_ratio(row, reuse_misses(part->totals.buckets, __builtin_ctzll(lines)),
                           values[PART_TOUCHES]);
        else
            row_empty(row);
    }
    row_curve(row, results, values);
}

static size_t count_threads(const struct content *content)
{
    return reuse_results_of(content)->threads.count;
}

static void describe_thread(const struct content *content, size_t index, struct row *row)
{
    const struct reuse_results *results = reuse_results_of(content);
    row_part(row, results, &results->threads.items[index]);
}

static bool stand_thread(const struct content *content, struct standing *standing)
{
    standing->weight = reuse_results_of(content)->threads.items[standing->row].totals.touches;
    return true;
}

/* In the overview, one thread would only repeat the curve. */
static bool has_threads(const struct content *content)
{
    return count_threads(content) > 1 || content->options->format != REPORT_TEXT ||
           content->options->views.count;
}

const struct view view_reuse_threads = {
    "reuse_threads",
    "Reuse: miss ratios by thread and cache size",
    (const struct view_column[]){{"thread", "thread", SHOW_ID, NULL},
                                 {"process", "process", SHOW_ID, NULL},
                                 CURVE_COLUMNS,
                                 {0}},
    .key = "threads",
    .order = ORDER_NATURAL,
    .row_count = count_threads,
    .describe = describe_thread,
    .stand = stand_thread,
    .is_present = has_threads,
    .in_overview = true,
};

static size_t count_phases(const struct content *content)
{
    return reuse_results_of(content)->phases.count;
}

static void describe_phase(const struct content *content, size_t index, struct row *row)
{
    const struct reuse_results *results = reuse_results_of(content);
    row_part(row, results, &results->phases.items[index]);
}

static bool stand_phase(const struct content *content, struct standing *standing)
{
    standing->weight = reuse_results_of(content)->phases.items[standing->row].totals.touches;
    return true;
}

static bool has_phases(const struct content *content)
{
    return count_phases(content) > 0;
}

const struct view view_reuse_phases = {
    "reuse_phases",
    "Reuse: miss ratios by phase and cache size",
    (const struct view_column[]){{"phase", "phase", SHOW_ID, NULL},
                                 {"process", "process", SHOW_ID, NULL},
                                 CURVE_COLUMNS,
                                 {0}},
    .key = "phases",
    .order = ORDER_NATURAL,
    .row_count = count_phases,
    .describe = describe_phase,
    .stand = stand_phase,
    .is_present = has_phases,
    .in_overview = true,
};
