/* The views of mean, variance and peak: of the series, by process and by thread. */
#include <math.h>

#include "report/working_set/results.h"

/* Text shows sizes, which compare even if page sizes differ. The other formats count pages. */
/* clang-format off */
#define STATISTICS_COLUMNS(key, heading)                                                           \
    {key "mean", NULL, SHOW_REAL, NULL},                                                           \
    {key "variance", NULL, SHOW_REAL, NULL},                                                       \
    {key "peak", NULL, SHOW_COUNT, NULL},                                                          \
    {key "peak_t", NULL, SHOW_COUNT, NULL},                                                        \
    {key "distinct_pages", NULL, SHOW_COUNT, NULL},                                                \
    {NULL, heading "mean", SHOW_SIZE, NULL},                                                       \
    {NULL, heading "peak", SHOW_SIZE, NULL},                                                       \
    {NULL, heading "total", SHOW_SIZE, NULL}
/* clang-format on */

static void row_if(struct row *row, bool is_known, double real)
{
    if (is_known)
        row_real(row, real);
    else
        row_empty(row);
}

static void row_statistics(struct row *row, const struct working_set_series *series,
                           double page_bytes)
{
    row_if(row, series->sample_count, series->mean);
    row_if(row, series->sample_count, series->variance);
    row_count(row, series->peak);
    row_id(row, series->sample_count ? (int64_t)series->peak_time : -1);
    row_count(row, series->distinct_pages);
    row_if(row, series->sample_count, series->mean * page_bytes);
    row_real(row, series->peak * page_bytes);
    row_real(row, series->distinct_pages * page_bytes);
}

static void describe_statistics(const struct content *content, size_t kind, struct row *row)
{
    const struct working_set_results *results = working_set_of(content);
    const struct working_set_series *series = &results->summary.of[kind];
    row_text(row, page_kind_name(kind));
    row_statistics(row, series, results->setup->page_bytes);
    row_real(row, sqrt(fabs(series->variance)) * results->setup->page_bytes);
    row_count(row, series->peak_time);
}

const struct view working_set_statistics_view = {
    "working_set_statistics",
    "Working set: statistics",
    (const struct view_column[]){{"series", "", SHOW_ID, NULL},
                                 STATISTICS_COLUMNS("", ""),
                                 {NULL, "std. dev.", SHOW_SIZE, NULL},
                                 {NULL, "peak at", SHOW_COUNT, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .row_count = working_set_count_kinds,
    .describe = describe_statistics,
    .key = "statistics",
    .only = IN_JSON | IN_CSV,
    .is_present = working_set_has_series,
};

/* clang-format off */
#define SUMMARY_COLUMNS                                                                            \
    {"process", "process", SHOW_ID, NULL},                                                         \
    {"rank", "rank", SHOW_ID, NULL},                                                               \
    {"every", NULL, SHOW_COUNT, NULL},                                                             \
    {"tau", "window", SHOW_COUNT, NULL},                                                           \
    {"page_bytes", NULL, SHOW_SIZE, NULL},                                                         \
    {"sample_count", NULL, SHOW_COUNT, NULL},                                                      \
    STATISTICS_COLUMNS("data_", "data "),                                                          \
    STATISTICS_COLUMNS("code_", "code ")
/* clang-format on */

static void row_summary(struct row *row, const struct content *content,
                        const struct series_summary *summary)
{
    const struct profile *profile = content->profile;
    int32_t process = summary->of->process;
    const struct working_set_setup *setup = &working_set_of(content)->setups[process];
    row_id(row, process);
    row_id(row, profile->runs.items[profile->processes.items[process].run].rank);
    row_count(row, setup->every);
    row_count(row, setup->tau);
    row_count(row, setup->page_bytes);
    row_count(row, summary->of->sample_count);
    row_statistics(row, &summary->of[DATA_PAGES], setup->page_bytes);
    row_statistics(row, &summary->of[CODE_PAGES], setup->page_bytes);
}

static size_t count_threads(const struct content *content)
{
    return working_set_of(content)->threads.count;
}

static void describe_thread(const struct content *content, size_t index, struct row *row)
{
    const struct series_summary *summary = &working_set_of(content)->threads.items[index];
    row_id(row, summary->of->thread);
    row_summary(row, content, summary);
}

static bool stand_thread(const struct content *content, struct standing *standing)
{
    standing->weight = working_set_of(content)->threads.items[standing->row].of[DATA_PAGES].peak;
    return true;
}

static size_t count_processes(const struct content *content)
{
    return working_set_of(content)->processes.count;
}

static void describe_process(const struct content *content, size_t index, struct row *row)
{
    row_summary(row, content, &working_set_of(content)->processes.items[index]);
}

static bool stand_process(const struct content *content, struct standing *standing)
{
    standing->weight = working_set_of(content)->processes.items[standing->row].of[DATA_PAGES].peak;
    return true;
}

/* The default text leaves out what would only repeat the overview. */
static bool is_default_text(const struct content *content)
{
    return content->options->format == REPORT_TEXT && !content->options->views.count;
}

static bool has_threads(const struct content *content)
{
    return !is_default_text(content) || count_threads(content) > count_processes(content);
}

static bool has_processes(const struct content *content)
{
    return !is_default_text(content) || count_processes(content) > 1;
}

const struct view working_set_threads_view = {
    "working_set_threads",
    "Working set by thread, each in its own instructions",
    (const struct view_column[]){{"thread", "thread", SHOW_ID, NULL}, SUMMARY_COLUMNS, {0}},
    .order = ORDER_NATURAL,
    .row_count = count_threads,
    .describe = describe_thread,
    .stand = stand_thread,
    .key = "threads",
    .in_overview = true,
    .is_present = has_threads,
};

const struct view working_set_processes_view = {
    "working_set_processes",
    "Working set by process",
    (const struct view_column[]){SUMMARY_COLUMNS, {0}},
    .order = ORDER_NATURAL,
    .row_count = count_processes,
    .describe = describe_process,
    .stand = stand_process,
    .key = "processes",
    .in_overview = true,
    .is_present = has_processes,
};
