/* A thread gets its memory when it first runs instrumented code. No hook can tell when it has run
 * its last, since destructors of any kind may follow. So threads that start look for those that the
 * kernel no longer knows. */
#include <pthread.h>

#include "ir/runtime/runtime.h"

enum {
    ALWAYS_SEARCHED_THREADS = 16, /* beyond these, only when their number has doubled */
    LARGE_RING_THREADS = 8,
};

/* In older C libraries this needs libpthread, without which there is only the first thread. */
#pragma weak pthread_attr_getstack

static size_t thread_count, count_after_search;

static void unmap_thread(struct thread *thread)
{
    shares_forget(thread);
    memory_unmap(thread->counters, runtime.piece_bytes);
    memory_unmap(thread->head, thread->ring_bytes + GRAIN);
    memory_unmap(thread, sizeof *thread);
    thread_count--;
}

static void bury_ended_threads(void)
{
    for (struct thread **link = &runtime.threads, *thread; (thread = *link);) {
        if (thread == own.thread ||
            syscall(SYS_tgkill, (long)runtime.pid, (long)thread->tid, 0L) == 0 || errno != ESRCH) {
            link = &thread->next;
            continue;
        }
        stream_tell(MESSAGE_THREAD_END, thread, "", 0, "");
        segment_event(RECORD_THREAD_END, thread, NO_EXIT_STATUS, "");
        *link = thread->next;
        unmap_thread(thread);
    }
    count_after_search = thread_count;
}

/* This calls malloc, which may be the program's, and wait for a thread that wants to visit. */
static void find_stack(struct thread *thread)
{
    pthread_attr_t attributes;
    if (!runtime.orders.wants_notices || !pthread_attr_getstack)
        return;
    visit_pause();
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &thread->stack, &thread->stack_bytes);
        pthread_attr_destroy(&attributes);
    }
    visit_go_on();
}

static void tell_stack(const struct thread *thread)
{
    stream_tell_notice((struct message_notice){.kind = NOTICE_STACK,
                                               .address = (uintptr_t)thread->stack,
                                               .bytes = thread->stack_bytes},
                       "");
}

/* A thread that has memory already gets the new at the same addresses. */
static void start_thread(struct thread *thread)
{
    thread->tid = (int32_t)syscall(SYS_gettid);
    thread->number = runtime.thread_limit++;
    thread->counters = segment_take_piece(RECORD_COUNTER_PIECE, thread, thread->counters);
    segment_event(RECORD_THREAD_START, thread, thread->tid, "");
    if (thread_count <= ALWAYS_SEARCHED_THREADS || thread_count >= 2 * count_after_search)
        bury_ended_threads();
    ring_open(thread, thread_count <= LARGE_RING_THREADS);
}

struct thread *thread_present(void)
{
    if (own.thread)
        return own.thread;
    struct thread *thread = own.thread = memory_map(NULL, sizeof *thread, -1, 0);
    thread->next = runtime.threads;
    runtime.threads = thread;
    thread_count++;
    start_thread(thread);
    find_stack(thread);
    tell_stack(thread);
    return thread;
}

void thread_fill_view(const struct thread *thread, struct sonde_ir_thread *view)
{
    uint64_t ready = (uintptr_t)thread->counters + SONDE_IR_READY;
    bool traces = thread->head && stream_is_read();
    *view = (struct sonde_ir_thread){traces ? 0 : ready, traces ? ready : 0, thread->ring};
}

static void tell_units(void)
{
    const struct unit *units = LIST_ITEMS(runtime.units, struct unit);
    for (size_t i = 0; i < LIST_COUNT(runtime.units, struct unit); i++) {
        stream_send(MESSAGE_IR_UNIT, NULL, &units[i].description, sizeof(struct place), "");
        if (i == 0 || units[i].module.address != units[i - 1].module.address)
            stream_tell_notice(units[i].module, "");
    }
}

void threads_start_afresh(void)
{
    for (struct thread *thread = runtime.threads, *next; thread; thread = next) {
        next = thread->next;
        if (thread != own.thread)
            unmap_thread(thread);
    }
    runtime.threads = own.thread;
    if (own.thread) {
        own.thread->next = NULL;
        own.thread->has_category = false;
        shares_forget(own.thread);
        start_thread(own.thread);
        tell_stack(own.thread);
    }
    thread_present();
    tell_units();
    regions_tell_present();
}

void threads_leave_segment(void)
{
    for (struct thread *thread = runtime.threads; thread; thread = thread->next) {
        memory_map(thread->counters, runtime.piece_bytes, -1, 0);
        shares_forget(thread);
    }
}
