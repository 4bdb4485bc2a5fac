/* What happens between accesses: samples, peaks, stacks, and the stream's events. */
#include "analysis/working_set/state.h"

enum { THREAD_SERIES_SHARE = 16 }; /* a thread keeps this many times fewer samples */

static uint64_t sooner(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

void working_set_plan_stop(struct working_set *set, uint64_t time)
{
    const struct working_set_settings *settings = set->settings;
    uint64_t stop = set->process.next_sample;
    if (time + settings->tau < stop)
        stop -= settings->tau; /* where a window that is shorter than the period begins */
    if (set->thread_count > 1 && !present_thread(set)->has_ended)
        stop = sooner(stop, present_thread(set)->tracker.next_sample + set->thread_lag);
    while (set->next_stack_time < settings->stack_time_count &&
           settings->stack_times[set->next_stack_time] <= time)
        set->next_stack_time++;
    if (set->next_stack_time < settings->stack_time_count)
        stop = sooner(stop, settings->stack_times[set->next_stack_time]);
    set->last_stop = time;
    set->next_stop = stop;
}

static int32_t name_running_stack(struct working_set *set, uint32_t instruction)
{
    struct stack_capture stack;
    call_stack_capture(&set->calls.running, instruction, &stack);
    return stack_list_add(&set->stacks, &stack);
}

bool working_set_detect(const struct working_set *set, struct peak_detector *detector,
                        enum page_kind kind, uint64_t time, uint64_t pages,
                        struct working_set_peak *peak)
{
    double level = detector->mean;
    if (!peak_detector_take(detector, &set->settings->peaks, pages))
        return false;
    const struct credit *best = &set->best_credits[kind];
    *peak = (struct working_set_peak){
        .sample = detector->sample_count - 1,
        .time = time,
        .kind = kind,
        .sign = detector->sign,
        .pages = pages,
        .level = level,
        .source = best->time == time ? best->instruction : TRACE_NONE,
        .source_pages = best->time == time ? best->pages : 0,
    };
    return true;
}

static bool keep_peak(struct working_set *set, struct working_set_peak peak, uint32_t instruction)
{
    if (set->peak_count == WORKING_SET_MOST_PEAKS) {
        set->peaks_left_out++;
        return true;
    }
    peak.thread = set->thread;
    peak.stack = name_running_stack(set, instruction);
    if (peak.stack < 0 || !table_reserve(set->budget, &set->peaks, set->peak_count + 1))
        return false;
    set->peaks.items[set->peak_count++] = peak;
    return true;
}

static bool sample_process(struct working_set *set, uint64_t time, uint32_t instruction)
{
    struct page_sample sample;
    if (!page_tracker_sample(&set->process, &sample))
        return false;
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        struct working_set_peak peak;
        if (working_set_detect(set, &set->detectors[kind], kind, time, sample.pages[kind], &peak) &&
            !keep_peak(set, peak, instruction))
            return false;
    }
    return true;
}

static bool keep_stack(struct working_set *set, uint64_t time, uint32_t instruction)
{
    int32_t stack = name_running_stack(set, instruction);
    if (stack < 0 || !table_reserve(set->budget, &set->stacks_at, set->stack_at_count + 1))
        return false;
    set->stacks_at.items[set->stack_at_count++] =
        (struct working_set_stack_at){.time = time, .thread = set->thread, .stack = stack};
    return true;
}

bool working_set_stop(struct working_set *set, uint32_t instruction)
{
    const struct working_set_settings *settings = set->settings;
    struct page_tracker *own = &present_thread(set)->tracker;
    uint64_t time = set->last_stop = set->next_stop;
    struct page_sample sample;
    working_set_close_touches(set);
    if (time == set->process.next_sample && !sample_process(set, time, instruction))
        return false;
    if (set->thread_count > 1 && time == own->next_sample + set->thread_lag &&
        !page_tracker_sample(own, &sample))
        return false;
    if (set->next_stack_time < settings->stack_time_count &&
        time == settings->stack_times[set->next_stack_time] && !keep_stack(set, time, instruction))
        return false;
    working_set_plan_stop(set, time);
    return true;
}

void working_set_keep_last_stack(struct working_set *set)
{
    if (!set->has_last_stack) {
        call_stack_capture(&set->calls.running, set->last_instruction, &set->last_stack);
        set->last_stack_thread = set->thread;
        set->has_last_stack = true;
    }
}

void working_set_pause(struct working_set *set, uint64_t time)
{
    working_set_close_touches(set);
    present_thread(set)->time = time - set->thread_lag;
    working_set_keep_last_stack(set);
}

static void finish_thread(struct thread_state *thread)
{
    thread->has_closing =
        page_tracker_closing_sample(&thread->tracker, thread->time, &thread->closing);
    page_tracker_forget_pages(&thread->tracker);
}

static size_t most_thread_samples(const struct working_set *set)
{
    return (set->settings->most_samples + THREAD_SERIES_SHARE - 1) / THREAD_SERIES_SHARE + 1;
}

/* Until a second thread comes, the process's tracker is also the first thread's. */
static bool add_thread(struct working_set *set)
{
    const struct page_tracker *process = &set->process;
    if (!table_reserve(set->budget, &set->threads, set->thread_count + (size_t)1))
        return false;
    struct thread_state *first = set->threads.items, *added = first + set->thread_count;
    added->time = process->start_time;
    if (!page_tracker_open(&added->tracker, set->budget, process->every, process->tau,
                           process->start_time, most_thread_samples(set)))
        return false;
    if (set->thread_count == 1) {
        if (!page_tracker_copy(&first->tracker, process, most_thread_samples(set)))
            return false;
        if (first->has_ended)
            finish_thread(first);
    }
    set->thread_count++;
    return true;
}

static bool switch_thread(struct working_set *set, uint32_t thread, uint64_t time)
{
    if (thread == set->thread)
        return true;
    working_set_pause(set, time);
    while (thread >= set->thread_count)
        if (!add_thread(set))
            return false;
    set->thread = thread;
    set->thread_lag = time - present_thread(set)->time;
    return true;
}

static void end_thread(struct working_set *set, uint64_t time)
{
    struct thread_state *thread = present_thread(set);
    if (thread->has_ended)
        return;
    working_set_pause(set, time);
    thread->has_ended = true;
    if (set->thread_count > 1)
        finish_thread(thread);
}

static bool restart_tracker(struct page_tracker *tracker, uint64_t time)
{
    struct page_tracker old = *tracker, fresh;
    if (!page_tracker_open(&fresh, old.budget, old.every, old.tau, time, old.series.most_kept)) {
        page_tracker_free(&fresh);
        return false;
    }
    *tracker = fresh;
    page_tracker_free(&old);
    return true;
}

/* Nothing has run yet, so all clocks simply start later. */
static bool begin_slice(struct working_set *set, uint64_t time)
{
    for (uint32_t i = 0; set->thread_count > 1 && i < set->thread_count; i++) {
        set->threads.items[i].time = time;
        if (!restart_tracker(&set->threads.items[i].tracker, time))
            return false;
    }
    return restart_tracker(&set->process, time);
}

static bool take_own_part(struct working_set *set, const struct trace_event *event)
{
    switch (event->kind) {
    case EVENT_THREAD:
        return switch_thread(set, event->thread, event->time);
    case EVENT_THREAD_END:
        end_thread(set, event->time);
        return true;
    case EVENT_SLICE:
        return begin_slice(set, event->time);
    case EVENT_INTERVAL:
        return working_set_end_interval(set, event->phase);
    }
    return true;
}

bool working_set_take_event(void *state, const struct trace_event *event)
{
    struct working_set *set = state;
    if (!take_own_part(set, event))
        return false;
    working_set_plan_stop(set, event->time);
    return call_stacks_take_event(&set->calls, event);
}
