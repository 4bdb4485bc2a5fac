/* From the state to rows of findings. */
#include "analysis/working_set/state.h"
#include "profile/packed.h"

struct collector {
    struct working_set *set;
    struct findings *findings;
    struct error *error;
};

static int add(const struct collector *to, const struct table *table, const void *row)
{
    return findings_add(to->findings, table, row, to->error);
}

/* Where a clock ends. */
struct closing {
    uint64_t time; /* or 0 if no instructions are left over */
    struct page_sample sample;
};

static bool pack_samples(struct packed *packed, const struct page_series *series,
                         enum page_kind kind, const struct closing *closing)
{
    uint64_t previous = 0;
    for (size_t i = 0; i < series->kept_count + (closing->time != 0); i++) {
        uint64_t pages =
            (i < series->kept_count ? &series->kept.items[i] : &closing->sample)->pages[kind];
        if (!packed_add_signed(packed, pages - previous))
            return false;
        previous = pages;
    }
    return true;
}

static int add_series(const struct collector *to, const struct page_tracker *tracker,
                      const struct closing *closing, uint32_t thread)
{
    const struct page_series *series = &tracker->series;
    bool has_samples = thread == TRACE_NONE || tracker != &to->set->process;
    int result = 0;
    for (int kind = 0; kind < PAGE_KINDS && result == 0; kind++) {
        struct working_set_series row = {
            .thread = thread,
            .kind = kind,
            .distinct_pages = tracker->tables[kind].life_count,
            .first_time = page_series_first_kept(series) * tracker->every,
            .step = series->stride * tracker->every,
            .closing_time = closing->time,
        };
        page_series_summarize(series, closing->sample.pages[kind], &row);
        struct packed packed = {0};
        bool is_packed = !has_samples || (pack_samples(&packed, series, kind, closing) &&
                                          packed_blob(&packed, &row.samples));
        result = is_packed ? add(to, &working_set_series_table, &row) : error_no_memory(to->error);
        packed_free(&packed);
    }
    return result;
}

static struct closing close_at(const struct page_tracker *tracker, uint64_t time)
{
    struct closing closing = {0};
    if (page_tracker_closing_sample(tracker, time, &closing.sample))
        closing.time = time;
    return closing;
}

static int add_threads(const struct collector *to, const struct closing *process_closing)
{
    const struct working_set *set = to->set;
    if (set->thread_count == 1)
        return add_series(to, &set->process, process_closing, 0);
    for (uint32_t i = 0; i < set->thread_count; i++) {
        const struct thread_state *thread = &set->threads.items[i];
        struct closing closing = {thread->has_closing ? thread->time : 0, thread->closing};
        if (!thread->has_ended)
            closing = close_at(&thread->tracker, thread->time);
        if (add_series(to, &thread->tracker, &closing, i))
            return -1;
    }
    return 0;
}

/* The closing sample goes to copies of the detectors, since the run may go on. */
static int add_peaks(const struct collector *to, const struct closing *closing, uint64_t *left_out)
{
    struct working_set *set = to->set;
    size_t count = set->peak_count;
    for (size_t i = 0; i < count; i++)
        if (add(to, &working_set_peaks_table, &set->peaks.items[i]))
            return -1;
    for (int kind = 0; kind < PAGE_KINDS && closing->time; kind++) {
        struct peak_detector detector = set->detectors[kind];
        struct working_set_peak peak;
        if (!working_set_detect(set, &detector, kind, closing->time, closing->sample.pages[kind],
                                &peak))
            continue;
        if (count++ >= WORKING_SET_MOST_PEAKS) {
            ++*left_out;
            continue;
        }
        peak.thread = set->last_stack_thread;
        if ((peak.stack = stack_list_add(&set->stacks, &set->last_stack)) < 0)
            return error_no_memory(to->error);
        if (add(to, &working_set_peaks_table, &peak))
            return -1;
    }
    return 0;
}

static int add_stacks(const struct collector *to)
{
    for (size_t i = 0; i < to->set->stack_at_count; i++)
        if (add(to, &working_set_stacks_at_table, &to->set->stacks_at.items[i]))
            return -1;
    return stack_list_store(&to->set->stacks, &working_set_stacks_table, to->findings, to->error);
}

static int add_locality(const struct collector *to, enum page_kind kind)
{
    const struct working_set *set = to->set;
    struct locality locality = set->locality[kind];
    for (uint32_t block = 0; kind == CODE_PAGES && block < set->block_count; block++)
        locality_add_block(&locality, set->code, block, set->blocks.items[block].runs);
    struct working_set_locality row = {
        .kind = kind,
        .reference_count = locality.references,
        .distance_sum_high = locality.distance_sum >> 64,
        .distance_sum_low = locality.distance_sum,
    };
    struct packed packed = {0};
    bool is_packed = true;
    for (int bucket = 0; bucket < DISTANCE_BUCKETS; bucket++)
        is_packed &= packed_add(&packed, locality.histogram[bucket]);
    int result = is_packed && packed_blob(&packed, &row.histogram)
                     ? add(to, &working_set_localities_table, &row)
                     : error_no_memory(to->error);
    packed_free(&packed);
    return result;
}

static int add_phases(const struct collector *to)
{
    for (size_t phase = 0; phase < to->set->phases.capacity; phase++) {
        const struct phase_pages *pages = &to->set->phases.items[phase];
        struct working_set_phase row = {0, phase, pages->counts[CODE_PAGES],
                                        pages->counts[DATA_PAGES]};
        if (pages->lives[CODE_PAGES].budget && add(to, &working_set_phases_table, &row))
            return -1;
    }
    return 0;
}

static int add_setup(const struct collector *to, uint64_t peaks_left_out)
{
    const struct working_set *set = to->set;
    const struct working_set_settings *settings = set->settings;
    struct working_set_setup row = {
        .every = settings->every,
        .tau = settings->tau,
        .page_bytes = settings->page_bytes,
        .peak_window = settings->peaks.window,
        .peak_threshold = settings->peaks.threshold,
        .peak_rate = settings->peaks.rate,
        .peaks_left_out = peaks_left_out,
        .stack_times_missed = settings->stack_time_count - set->stack_at_count,
    };
    for (uint32_t block = 0; block < set->block_count; block++) {
        enum isa_flow flow = set->code->blocks[block].flow;
        row.transfers += flow != FLOW_NEXT ? set->blocks.items[block].runs : 0;
        row.branches += flow == FLOW_BRANCH ? set->blocks.items[block].runs : 0;
    }
    return add(to, &working_set_setups_table, &row);
}

int working_set_collect(void *state, uint64_t time, struct findings *findings, struct error *error)
{
    struct working_set *set = state;
    const struct collector to = {set, findings, error};
    /* If memory ran out, part of a piece may have been taken. */
    if (time < set->last_stop)
        time = set->last_stop;
    working_set_pause(set, time);
    struct closing closing = close_at(&set->process, time);
    uint64_t peaks_left_out = set->peaks_left_out;
    bool failed = add_series(&to, &set->process, &closing, TRACE_NONE) ||
                  add_threads(&to, &closing) || add_peaks(&to, &closing, &peaks_left_out) ||
                  add_stacks(&to) || add_locality(&to, CODE_PAGES) ||
                  add_locality(&to, DATA_PAGES) || working_set_list_pages(set, findings, error) ||
                  add_phases(&to) || add_setup(&to, peaks_left_out);
    return failed ? -1 : 0;
}
