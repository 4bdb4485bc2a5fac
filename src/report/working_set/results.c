#include "report/working_set/results.h"

#include "profile/packed.h"

struct loader {
    const struct content *content;
    struct working_set_results *results;
    int32_t process;
    int32_t thread; /* whose series is shown, or PROFILE_NONE for the process's */
    struct series_summary pair;
    enum page_kind next_kind;
};

static int damaged(const struct loader *loader, struct error *error)
{
    return section_damaged(loader->content, "its working-set tables contradict each other", error);
}

static int read_rows(struct loader *loader, const struct table *table, enum section_rows which,
                     finding_visitor *take, struct error *error)
{
    return section_read(loader->content, &working_set_section, table, which, take, loader, error);
}

static int take_setup(void *context, const void *untyped, struct error *error)
{
    (void)error;
    const struct loader *loader = context;
    const struct working_set_setup *row = untyped;
    loader->results->setups[row->process] = *row;
    return 0;
}

static int take_summary(void *context, const void *untyped, struct error *error)
{
    struct loader *loader = context;
    struct working_set_results *results = loader->results;
    const struct working_set_series *row = untyped, *code = &loader->pair.of[CODE_PAGES];
    if (row->kind != loader->next_kind || !results->setups[row->process].every ||
        (row->kind == DATA_PAGES && (row->process != code->process || row->thread != code->thread)))
        return damaged(loader, error);
    loader->pair.of[row->kind] = *row;
    loader->pair.of[row->kind].samples.bytes = NULL;
    loader->next_kind = row->kind == CODE_PAGES ? DATA_PAGES : CODE_PAGES;
    bool is_process = row->thread == PROFILE_NONE;
    if (row->kind == CODE_PAGES ||
        (!is_process && !section_selects_thread(loader->content, row->thread)))
        return 0;
    series_summaries *list = is_process ? &results->processes : &results->threads;
    return array_push(list, loader->pair) ? 0 : error_no_memory(error);
}

/* The process's series, unless --thread leaves out some of its threads. */
static void choose_series(struct loader *loader)
{
    struct working_set_results *results = loader->results;
    const struct profile *profile = loader->content->profile;
    bool is_narrowed = false;
    for (size_t i = 0; i < profile->threads.count; i++)
        is_narrowed |= profile->threads.items[i].process == loader->process &&
                       !section_selects_thread(loader->content, i);
    ARRAY_EACH (summary, &results->processes) {
        if (summary->of->process == loader->process) {
            results->summary = *summary;
            results->has_series = true;
        }
    }
    ARRAY_EACH (summary, &results->threads) {
        if (is_narrowed && summary->of->process == loader->process && summary->of->samples.size) {
            results->summary = *summary;
            loader->thread = summary->of->thread;
            return;
        }
    }
}

static int fill_samples(const struct loader *loader, const struct working_set_series *row,
                        const packed_values *steps, struct error *error)
{
    struct working_set_results *results = loader->results;
    if (row->kind == CODE_PAGES && !array_extend(&results->samples, steps->count))
        return error_no_memory(error);
    if (results->samples.count != steps->count || steps->count > row->sample_count)
        return damaged(loader, error);
    uint64_t pages = 0, previous_time = 0;
    for (size_t i = 0; i < steps->count; i++) {
        struct shown_sample *sample = &results->samples.items[i];
        bool is_closing = row->closing_time && i == steps->count - 1;
        sample->time = is_closing ? row->closing_time : row->first_time + i * row->step;
        sample->pages[row->kind] = pages += packed_to_signed(steps->items[i]);
        if (sample->time <= previous_time || pages > row->peak)
            return damaged(loader, error);
        previous_time = sample->time;
    }
    return 0;
}

static int take_samples(void *context, const void *untyped, struct error *error)
{
    const struct loader *loader = context;
    const struct working_set_series *row = untyped;
    if (row->thread != loader->thread)
        return 0;
    packed_values steps = {0};
    int result = packed_unpack(row->samples, WORKING_SET_MOST_SAMPLES + 1, &steps, error);
    if (result == 0)
        result = fill_samples(loader, row, &steps, error);
    array_free(&steps);
    return result;
}

static int take_peak(void *context, const void *untyped, struct error *error)
{
    const struct loader *loader = context;
    const struct working_set_peak *row = untyped;
    if ((size_t)row->stack >= loader->results->stacks.stacks.count)
        return damaged(loader, error);
    return array_push(&loader->results->peaks, *row) ? 0 : error_no_memory(error);
}

static int take_stack_at(void *context, const void *untyped, struct error *error)
{
    const struct loader *loader = context;
    const struct working_set_stack_at *row = untyped;
    if ((size_t)row->stack >= loader->results->stacks.stacks.count)
        return damaged(loader, error);
    return array_push(&loader->results->stacks_at, *row) ? 0 : error_no_memory(error);
}

/* False on overflow. */
static bool add_distances(struct distances *sum, const struct working_set_locality *row,
                          const uint64_t *histogram)
{
    unsigned __int128 distance =
        (unsigned __int128)row->distance_sum_high << 64 | row->distance_sum_low;
    bool overflows =
        __builtin_add_overflow(sum->references, row->reference_count, &sum->references);
    overflows |= __builtin_add_overflow(sum->sum, distance, &sum->sum);
    for (int bucket = 0; bucket < DISTANCE_BUCKETS; bucket++) {
        overflows |= __builtin_add_overflow(sum->count, histogram[bucket], &sum->count);
        sum->histogram[bucket] += histogram[bucket];
    }
    return !overflows;
}

static int take_locality(void *context, const void *untyped, struct error *error)
{
    const struct loader *loader = context;
    struct working_set_results *results = loader->results;
    const struct working_set_locality *row = untyped;
    packed_values histogram = {0};
    int result = packed_unpack(row->histogram, DISTANCE_BUCKETS, &histogram, error);
    if (result == 0 && (histogram.count != DISTANCE_BUCKETS ||
                        !add_distances(&results->all_distances[row->kind], row, histogram.items)))
        result = damaged(loader, error);
    if (result == 0 && row->process == loader->process)
        add_distances(&results->distances[row->kind], row, histogram.items);
    array_free(&histogram);
    return result;
}

static int take_place(void *context, const void *untyped, struct error *error)
{
    const struct loader *loader = context;
    const struct working_set_place *row = untyped;
    return array_push(&loader->results->places, row->instruction) ? 0 : error_no_memory(error);
}

static int fill_pages(const struct loader *loader, const struct working_set_pages *row,
                      const packed_values *values, struct error *error)
{
    struct working_set_results *results = loader->results;
    if (values->count % PAGE_FIELDS || values->count / PAGE_FIELDS > row->address_count ||
        results->page_totals[row->kind].address_count)
        return damaged(loader, error);
    results->page_totals[row->kind] = *row;
    struct listed_page page = {.kind = row->kind};
    for (size_t i = 0; i < values->count; i += PAGE_FIELDS) {
        const uint64_t *fields = &values->items[i];
        if (fields[PAGE_PLACE] >= results->places.count)
            return damaged(loader, error);
        page.address += fields[PAGE_NUMBER_STEP] * results->setup->page_bytes;
        page.accesses = fields[PAGE_ACCESSES];
        page.last_time += packed_to_signed(fields[PAGE_TIME_STEP]);
        page.lives = fields[PAGE_LIVES];
        page.instruction = results->places.items[fields[PAGE_PLACE]];
        if (!array_push(&results->pages, page))
            return error_no_memory(error);
    }
    return 0;
}

static int take_pages(void *context, const void *untyped, struct error *error)
{
    const struct working_set_pages *row = untyped;
    packed_values values = {0};
    int result = packed_unpack(row->list, WORKING_SET_MOST_LISTED * PAGE_FIELDS, &values, error);
    if (result == 0)
        result = fill_pages(context, row, &values, error);
    array_free(&values);
    return result;
}

static int compare_pages(const void *left, const void *right)
{
    const struct listed_page *a = left, *b = right;
    return COMPARE(a->kind, b->kind)
               ?: COMPARE(b->accesses, a->accesses) ?: COMPARE(a->address, b->address);
}

static int load_process(struct loader *loader, struct error *error)
{
    struct working_set_results *results = loader->results;
    if (stacks_load(&results->stacks, loader->content, &working_set_section,
                    &working_set_stacks_table, error) ||
        read_rows(loader, &working_set_peaks_table, OF_SERIES_PROCESS, take_peak, error) ||
        read_rows(loader, &working_set_stacks_at_table, OF_SERIES_PROCESS, take_stack_at, error) ||
        read_rows(loader, &working_set_places_table, OF_SERIES_PROCESS, take_place, error) ||
        read_rows(loader, &working_set_pages_table, OF_SERIES_PROCESS, take_pages, error))
        return -1;
    array_sort(&results->pages, compare_pages);
    return 0;
}

#define NOTE(condition, ...)                                                                       \
    ((condition) && section_note(content, error, "For --working-set: " __VA_ARGS__))

static int note_limits(const struct content *content, const struct working_set_results *results,
                       struct error *error)
{
    const struct working_set_series *series = results->summary.of;
    const struct working_set_setup *setup = results->setup;
    bool is_whole = shows_whole_process(results);
    bool failed =
        NOTE(is_coarsened(results),
             "the series is coarsened to one sample in %s (see --max-samples); statistics and "
             "peaks use all %s.",
             figure_exact(series->step / setup->every).text,
             figure_exact(series->sample_count).text) ||
        NOTE(content->tally.lacks[COUNTER_INSTRUCTIONS],
             "the trace has only the instructions that access memory, so time and code pages count "
             "only those.") ||
        NOTE(profile_is_ir(content->profile),
             "code pages and distances are a model: each IR instruction is taken to have 4 bytes. "
             "They are not those of the machine code.") ||
        NOTE(!is_whole,
             "the series is that of thread %d, in its own instructions; peaks, stacks, pages and "
             "locality are kept only for whole processes.",
             series->thread) ||
        NOTE(is_whole && setup->peaks_left_out, "%s later starts and ends of peaks were not kept.",
             figure_exact(setup->peaks_left_out).text) ||
        NOTE(is_whole && pages_left_out(results),
             "the page list leaves out the %s pages with the fewest accesses.",
             figure_exact(pages_left_out(results)).text) ||
        NOTE(is_whole && setup->stack_times_missed,
             "%s of the times of --stack-at fell outside what was analysed.",
             figure_exact(setup->stack_times_missed).text);
    return failed ? -1 : 0;
}

int working_set_load(const struct content *content, void *state, struct error *error)
{
    struct working_set_results *results = state;
    struct loader loader = {content, results,
                            section_coverage(content, &working_set_section)->process,
                            .thread = PROFILE_NONE};
    if (!(results->setups = calloc(content->profile->processes.count, sizeof *results->setups)))
        return error_no_memory(error);
    results->setup = &results->setups[loader.process];
    if (read_rows(&loader, &working_set_setups_table, OF_ALL_PROCESSES, take_setup, error) ||
        read_rows(&loader, &working_set_series_table, OF_ALL_PROCESSES, take_summary, error) ||
        read_rows(&loader, &working_set_localities_table, OF_ALL_PROCESSES, take_locality, error))
        return -1;
    choose_series(&loader);
    if (!results->has_series) /* memory ran out before the analysis began */
        return 0;
    if (read_rows(&loader, &working_set_series_table, OF_SERIES_PROCESS, take_samples, error) ||
        (shows_whole_process(results) && load_process(&loader, error)))
        return -1;
    return note_limits(content, results, error);
}

void working_set_release(void *state)
{
    struct working_set_results *results = state;
    free(results->setups);
    array_free(&results->processes);
    array_free(&results->threads);
    array_free(&results->samples);
    array_free(&results->peaks);
    array_free(&results->stacks_at);
    stacks_free(&results->stacks);
    array_free(&results->pages);
    array_free(&results->places);
}
