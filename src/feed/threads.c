/* Processes, threads and signals. Each process has a pipeline of its own. */
#include "feed/state.h"

/* Each pipeline would start threads of its own, and only one is fed at a time. */
enum { MOST_PROCESSES_WITH_WORKERS = 16 };

/* An interval of instructions was foreseen, and the listener has been told. */
static void pass_on_interval(void *context, int32_t phase)
{
    const struct feed *feed = context;
    if (!feed->fed.has_foreseen)
        feed->setup.on_interval(feed->setup.interval_context, phase);
}

void feed_free_process(struct process *process)
{
    if (!process)
        return;
    pipeline_destroy(process->pipeline);
    nodes_free(process);
    array_free(&process->tallies);
    array_free(&process->edges);
    intern_free(&process->tally_keys);
    intern_free(&process->edge_keys);
    free(process);
}

static bool add_process(struct feed *feed)
{
    struct feed_history *fed = &feed->fed;
    bool has_workers =
        !feed->setup.on_interval && fed->processes.count < MOST_PROCESSES_WITH_WORKERS;
    struct pipeline_setup setup = {
        .choice = feed->setup.choice,
        .budget = &feed->budget,
        .resolver = feed->resolver,
        .workers = has_workers ? feed->setup.workers : 0,
        .has_accesses = feed_has_accesses(feed),
        .on_interval = feed->setup.on_interval ? pass_on_interval : NULL,
        .interval_context = feed,
        .extra = feed->setup.extra,
        .extra_settings = feed->setup.extra_settings,
    };
    struct process *process = calloc(1, sizeof *process);
    if (!process || !nodes_create(process) || !(process->pipeline = pipeline_create(&setup)) ||
        !array_push(&fed->processes, process)) {
        feed_free_process(process);
        return false;
    }
    process->pid = fed->pid;
    process->draft = pipeline_draft(process->pipeline);
    process->needs = pipeline_needs(process->pipeline);
    return true;
}

/* Where the number of the present ids' thread is kept, or NULL if memory ran out. */
static uint32_t *thread_of_ids(struct feed_history *fed)
{
    const int32_t ids[] = {fed->pid, fed->tid};
    int32_t key = intern_add(&fed->thread_keys, ids, sizeof ids);
    if (key < 0 ||
        ((size_t)key == fed->threads_by_key.count && !array_push(&fed->threads_by_key, TRACE_NONE)))
        return NULL;
    return &fed->threads_by_key.items[key];
}

bool feed_start_thread(struct feed *feed)
{
    struct feed_history *fed = &feed->fed;
    int32_t process = intern_add(&fed->process_keys, &fed->pid, sizeof fed->pid);
    uint32_t *thread = thread_of_ids(fed);
    if (process < 0 || !thread || ((size_t)process == fed->processes.count && !add_process(feed)))
        return feed_no_memory(feed);
    if (*thread == TRACE_NONE) {
        if (!array_push(&fed->threads, (struct thread){.tid = fed->tid, .process = process}))
            return feed_no_memory(feed);
        *thread = fed->threads.count - 1;
    }
    fed->thread = *thread;
    fed->process = fed->processes.items[process];
    pipeline_switch_thread(fed->process->pipeline, fed->thread);
    return true;
}

int feed_switch_thread(struct feed *feed, int32_t pid, int32_t tid, struct error *error)
{
    struct feed_history *fed = &feed->fed;
    if (fed->has_failed || (pid == fed->pid && tid == fed->tid))
        return feed_status(feed, error);
    steps_close_block(feed);
    fed->pid = pid;
    fed->tid = tid;
    fed->process = NULL;
    return 0;
}

/* Whether the present thread is ready for an event. */
static bool pause_thread(struct feed *feed)
{
    if (feed->fed.has_failed || (!feed->fed.process && !feed_start_thread(feed)))
        return false;
    steps_close_block(feed);
    return true;
}

int feed_end_thread(struct feed *feed, struct error *error)
{
    if (!pause_thread(feed))
        return feed_status(feed, error);
    pipeline_end_thread(feed->fed.process->pipeline);
    feed->fed.process = NULL;
    uint32_t *thread = thread_of_ids(&feed->fed);
    if (thread)
        *thread = TRACE_NONE;
    else
        feed_no_memory(feed);
    return feed_status(feed, error);
}

int feed_enter_signal(struct feed *feed, uint64_t resume_address, struct error *error)
{
    if (pause_thread(feed) && (!resume_address || steps_arrive(feed, resume_address))) {
        struct thread *thread = feed_present_thread(feed);
        thread->interrupted[thread->signal_depth++ % KEPT_INTERRUPTIONS] = thread->departure;
        thread->departure.node = NULL;
        /* An unfinished instruction's work has the time of the handler's first. */
        pipeline_flush(feed->fed.process->pipeline);
        steps_add_transfer(feed, TRANSFER_SIGNAL, NULL, 0);
    }
    return feed_status(feed, error);
}

int feed_leave_signal(struct feed *feed, struct error *error)
{
    if (pause_thread(feed)) {
        struct thread *thread = feed_present_thread(feed);
        struct departure *kept = &thread->interrupted[--thread->signal_depth % KEPT_INTERRUPTIONS];
        thread->departure = *kept;
        kept->node = NULL;
        steps_add_transfer(feed, TRANSFER_SIGNAL_RETURN, NULL, 0);
    }
    return feed_status(feed, error);
}
