/* The section, and its views of samples, peaks, stacks and pages. */
#include <inttypes.h>

#include "report/places.h"
#include "report/working_set/results.h"

bool working_set_has_series(const struct content *content)
{
    return working_set_of(content)->has_series;
}

bool working_set_has_process(const struct content *content)
{
    return shows_whole_process(working_set_of(content));
}

size_t working_set_count_kinds(const struct content *content)
{
    (void)content;
    return PAGE_KINDS;
}

static void describe_setup(const struct content *content, size_t index, struct row *row)
{
    (void)index;
    const struct working_set_results *results = working_set_of(content);
    const struct working_set_setup *setup = results->setup;
    row_id(row, results->summary.of->thread);
    row_count(row, setup->every);
    row_count(row, setup->tau);
    row_count(row, setup->page_bytes);
    row_count(row, setup->peak_window);
    row_real(row, setup->peak_threshold);
    row_real(row, setup->peak_rate);
    row_count(row, results->summary.of->sample_count);
    row_count(row, results->summary.of->step);
    row_count(row, is_coarsened(results));
    row_count(row, setup->peaks_left_out);
    row_count(row, pages_left_out(results));
}

static const struct view setup_view = {
    "working_set_overview",
    "Working set",
    (const struct view_column[]){{"thread", NULL, SHOW_ID, NULL},
                                 {"every", NULL, SHOW_COUNT, NULL},
                                 {"tau", NULL, SHOW_COUNT, NULL},
                                 {"page_bytes", NULL, SHOW_SIZE, NULL},
                                 {"peak_window", NULL, SHOW_COUNT, NULL},
                                 {"peak_threshold", NULL, SHOW_REAL, NULL},
                                 {"peak_rate", NULL, SHOW_REAL, NULL},
                                 {"sample_count", NULL, SHOW_COUNT, NULL},
                                 {"sample_step", NULL, SHOW_COUNT, NULL},
                                 {"coarsened", NULL, SHOW_FLAG, NULL},
                                 {"peaks_left_out", NULL, SHOW_COUNT, NULL},
                                 {"pages_left_out", NULL, SHOW_COUNT, NULL},
                                 {0}},
    .order = ORDER_FIXED,
    .describe = describe_setup,
    .layout = LAYOUT_FIELDS,
    .in_overview = true,
    .is_present = working_set_has_series,
    .put_text = working_set_put_overview,
};

static size_t count_samples(const struct content *content)
{
    return working_set_of(content)->samples.count;
}

static void describe_sample(const struct content *content, size_t index, struct row *row)
{
    const struct shown_sample *sample = &working_set_of(content)->samples.items[index];
    row_count(row, sample->time);
    row_count(row, sample->pages[CODE_PAGES]);
    row_count(row, sample->pages[DATA_PAGES]);
}

static const struct view samples_view = {
    "working_set_samples",
    "Working set: samples",
    (const struct view_column[]){{"t", "instruction", SHOW_PLAIN, NULL},
                                 {"code_pages", "code pages", SHOW_PLAIN, NULL},
                                 {"data_pages", "data pages", SHOW_PLAIN, NULL},
                                 {0}},
    .order = ORDER_SERIES,
    .row_count = count_samples,
    .describe = describe_sample,
    .key = "samples",
    .is_present = working_set_has_series,
};

/* clang-format off */
#define STACK_COLUMNS                                                                              \
    {"thread", NULL, SHOW_ID, NULL},                                                               \
    {"stack", NULL, SHOW_LIST, shown_frame_fields},                                                \
    {"stack_partial", NULL, SHOW_FLAG, NULL}
/* clang-format on */

static void row_thread_stack(struct row *row, const struct content *content, int32_t thread,
                             int32_t stack)
{
    const struct stacks *stacks = &working_set_of(content)->stacks;
    row_id(row, thread);
    row_stack(row, stacks, stack);
    row_count(row, stacks->stacks.items[stack].is_partial);
}

static size_t count_peaks(const struct content *content)
{
    return working_set_of(content)->peaks.count;
}

static void describe_peak(const struct content *content, size_t index, struct row *row)
{
    const struct working_set_peak *peak = &working_set_of(content)->peaks.items[index];
    struct code_place source = place_of(content, peak->source);
    row_count(row, peak->sample);
    row_text(row, page_kind_name(peak->kind));
    row_signed(row, peak->sign);
    row_count(row, peak->time);
    row_count(row, peak->pages);
    row_real(row, peak->level);
    row_count(row, peak->source_pages);
    row_text(row, peak->source_pages ? source.function_name : NULL);
    row_text(row, source.file);
    row_id(row, source.line ?: -1);
    row_thread_stack(row, content, peak->thread, peak->stack);
}

static const struct view peaks_view = {
    "working_set_peaks",
    "Working set: peaks",
    (const struct view_column[]){{"sample", NULL, SHOW_COUNT, NULL},
                                 {"series", NULL, SHOW_WORD, NULL},
                                 {"sign", NULL, SHOW_PLAIN, NULL},
                                 {"t", NULL, SHOW_COUNT, NULL},
                                 {"pages", NULL, SHOW_COUNT, NULL},
                                 {"level", NULL, SHOW_REAL, NULL},
                                 {"source_pages", NULL, SHOW_COUNT, NULL},
                                 {"source_function", NULL, SHOW_NAME, NULL},
                                 {"source_file", NULL, SHOW_PATH, NULL},
                                 {"source_line", NULL, SHOW_ID, NULL},
                                 STACK_COLUMNS,
                                 {0}},
    .order = ORDER_SERIES,
    .row_count = count_peaks,
    .describe = describe_peak,
    .key = "peaks",
    .in_overview = true,
    .is_present = working_set_has_process,
    .put_text = working_set_put_peaks,
};

static size_t count_stacks(const struct content *content)
{
    return working_set_of(content)->stacks_at.count;
}

static bool has_stacks(const struct content *content)
{
    return count_stacks(content) ||
           (working_set_has_process(content) && content->options->format != REPORT_TEXT);
}

static void describe_stack(const struct content *content, size_t index, struct row *row)
{
    const struct working_set_stack_at *at = &working_set_of(content)->stacks_at.items[index];
    row_count(row, at->time);
    row_thread_stack(row, content, at->thread, at->stack);
}

static const struct view stacks_view = {
    "working_set_stacks",
    "Call stacks at the chosen times",
    (const struct view_column[]){{"t", NULL, SHOW_COUNT, NULL}, STACK_COLUMNS, {0}},
    .order = ORDER_SERIES,
    .row_count = count_stacks,
    .describe = describe_stack,
    .key = "stacks",
    .in_overview = true,
    .is_present = has_stacks,
    .put_text = working_set_put_stacks,
};

static size_t count_pages(const struct content *content)
{
    return working_set_of(content)->pages.count;
}

static void describe_page(const struct content *content, size_t index, struct row *row)
{
    const struct listed_page *page = &working_set_of(content)->pages.items[index];
    row_text(row, page_kind_name(page->kind));
    row_format(row, "0x%" PRIx64, page->address);
    row_count(row, page->accesses);
    row_count(row, page->last_time);
    row_count(row, page->lives);
    row_line(row, content, page->instruction);
}

static bool stand_page(const struct content *content, struct standing *standing)
{
    standing->weight = working_set_of(content)->pages.items[standing->row].accesses;
    return true;
}

static const struct view pages_view = {
    "working_set_pages",
    "Pages: code at its busiest instruction, data where it was first touched",
    (const struct view_column[]){{"series", "", SHOW_ID, NULL},
                                 {"address", "page", SHOW_ID, NULL},
                                 {"accesses", "accesses", SHOW_COUNT, NULL},
                                 {"last_t", "last at", SHOW_COUNT, NULL},
                                 {"mappings", NULL, SHOW_COUNT, NULL},
                                 LINE_COLUMNS,
                                 {0}},
    .row_count = count_pages,
    .describe = describe_page,
    .stand = stand_page,
    .key = "pages",
    .is_present = working_set_has_process,
};

const struct section working_set_section = {
    .analysis = "working-set",
    .name = "working_set",
    .views =
        (const struct view *const[]){&setup_view, &working_set_statistics_view, &peaks_view,
                                     &stacks_view, &working_set_processes_view,
                                     &working_set_threads_view, &working_set_locality_view,
                                     &working_set_distances_view, &pages_view, &samples_view, NULL},
    .csv_view = &samples_view,
    .formats = (const struct section_format[]){{"ws", false, working_set_write_ws}, {0}},
    .has_series = true,
    .depends_on_order = true,
    .follows_threads = true,
    .state_size = sizeof(struct working_set_results),
    .load = working_set_load,
    .release = working_set_release,
    .summarize = working_set_summarize,
};
