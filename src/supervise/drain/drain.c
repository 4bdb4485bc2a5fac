#include "supervise/drain/drain.h"

#include <errno.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervise/drain/messages.h"
#include "supervise/shared_file.h"

enum { STACK_BYTES = 2 << 20, SMALLEST_FILE_BYTES = 1 << 20 };
/* An engine speaks up only when it has much to say, so after a short silence it is asked to. */
enum { SHORT_WAIT_NANOSECONDS = 2000000, LONG_WAIT_NANOSECONDS = 500000000 };

enum demand { DEMAND_NOTHING, DEMAND_SNAPSHOT, DEMAND_END };

struct drain {
    struct drain_setup *setup;
    struct message_reader reader;
    struct pipeline *pipeline;
    struct save_trace_settings saving;
    char *program;
    uint64_t file_bytes, read, reported_time;
    pthread_t thread;
    bool has_thread, holds_life, is_done;
    struct error trouble; /* why it is done early, if the message is not empty */

    _Atomic enum demand demand;
    sem_t answered;
    struct findings *findings;
    struct error failure; /* if there are none */

    /* A copy, which the program cannot change; zeros follow it. */
    uint64_t message[(UINT16_MAX + 1) / sizeof(uint64_t) + 16];
};

static void copy_from_queue(const struct drain *drain, void *to, size_t size)
{
    const uint8_t *queue = (const uint8_t *)drain->reader.header + QUEUE_OFFSET;
    size_t at = drain->read % QUEUE_BYTES,
           first = size < QUEUE_BYTES - at ? size : QUEUE_BYTES - at;
    memcpy(to, queue + at, first);
    memcpy((uint8_t *)to + first, queue, size - first);
}

static void stop_reading(struct drain *drain, bool is_satisfied)
{
    struct rings_header *header = drain->reader.header;
    drain->is_done = true;
    *(is_satisfied ? &header->is_done : &header->is_closed) = true;
    messages_open_gates(&drain->reader);
    messages_ask_for_turns(&drain->reader);
}

static int take_message(struct drain *drain, uint64_t written)
{
    struct message_header header;
    copy_from_queue(drain, &header, sizeof header);
    if (header.bytes < sizeof header || header.bytes % sizeof(uint64_t) ||
        header.bytes > written - drain->read)
        return shared_file_is_damaged(&drain->trouble);
    copy_from_queue(drain, drain->message, header.bytes);
    memcpy(drain->message, &header, sizeof header);
    drain->message[header.bytes / sizeof(uint64_t)] = 0;
    drain->read += header.bytes;
    return messages_take(&drain->reader, (const struct message_header *)drain->message,
                         &drain->trouble);
}

static void report_progress(struct drain *drain)
{
    uint64_t time = pipeline_time(drain->pipeline);
    drain->setup->instructions += time - drain->reported_time;
    drain->reported_time = time;
}

static void read_queue(struct drain *drain, uint64_t written)
{
    while (!drain->is_done && drain->read < written) {
        uint64_t before = drain->read;
        if (take_message(drain, written))
            stop_reading(drain, false);
        else if (drain->reader.is_slice_over || pipeline_is_done(drain->pipeline))
            stop_reading(drain, true);
        else if (drain->read == written || (before ^ drain->read) >= QUEUE_BYTES / 16)
            gate_raise(&drain->reader.header->read, drain->read);
    }
    report_progress(drain);
}

/* False if the time ran out. */
static bool wait_for_news(struct drain *drain, long nanoseconds)
{
    struct gate *gate = &drain->reader.header->written;
    uint32_t value;
    if (!gate_is_shut(gate, drain->is_done ? UINT64_MAX : drain->read + 1, &value) || drain->demand)
        return true;
    struct timespec patience = {.tv_nsec = nanoseconds};
    return syscall(SYS_futex, &gate->futex, FUTEX_WAIT, value, &patience) == 0 ||
           errno != ETIMEDOUT;
}

static void answer(struct drain *drain)
{
    struct findings *findings = findings_create();
    struct error *error = &drain->failure;
    if ((!findings && error_no_memory(error)) ||
        (drain->trouble.message[0] &&
         findings_note(findings, error, "the analyses of %s end early: %s", drain->program,
                       drain->trouble.message)) ||
        pipeline_collect(drain->pipeline, findings, error)) {
        findings_destroy(findings);
        findings = NULL;
    }
    drain->findings = findings;
    drain->demand = DEMAND_NOTHING;
    sem_post(&drain->answered);
}

static void *run(void *argument)
{
    struct drain *drain = argument;
    for (long patience = SHORT_WAIT_NANOSECONDS;;) {
        enum demand demand = drain->demand;
        uint64_t written = drain->reader.header->written.position, before = drain->read;
        read_queue(drain, written);
        if (demand == DEMAND_END) {
            if (!drain->is_done)
                messages_take_last_records(&drain->reader, written, &drain->trouble);
            stop_reading(drain, false);
        }
        if (demand)
            answer(drain);
        if (demand == DEMAND_END)
            return NULL;
        if (drain->read != before)
            patience = SHORT_WAIT_NANOSECONDS;
        if (!wait_for_news(drain, patience) &&
            drain->reader.header->written.position == drain->read) {
            messages_ask_for_turns(&drain->reader);
            patience = LONG_WAIT_NANOSECONDS;
        }
    }
}

static void give_orders(struct drain *drain)
{
    const struct slice *slice = drain->reader.slice;
    const pattern_list *functions = &drain->reader.scope->function_regions;
    struct rings_orders *orders = &drain->reader.header->orders;
    unsigned needs = pipeline_needs(drain->pipeline);
    *orders = (struct rings_orders){.skip = slice->skip,
                                    .slice_pattern = RINGS_NO_PATTERN,
                                    .stops_program = slice->stops_program,
                                    .wants_accesses = needs & NEEDS_ACCESSES,
                                    .wants_transfers = needs & NEEDS_TRANSFERS,
                                    .wants_notices = needs & NEEDS_NOTICES,
                                    .wants_work = needs & NEEDS_WORK};
    if (!slice->region)
        return;
    orders->slice_entry = slice->entry ? slice->entry : 1;
    snprintf(orders->slice_name, sizeof orders->slice_name, "%s", slice->region);
    ARRAY_EACH (pattern, functions)
        if (strcmp(pattern->text, slice->region) == 0)
            orders->slice_pattern = (int32_t)(pattern - functions->items);
}

static int share_memory(struct drain *drain, struct error *error)
{
    struct message_reader *reader = &drain->reader;
    if (shared_file_create(SMALLEST_FILE_BYTES, &reader->fd, &drain->file_bytes, error))
        return -1;
    void *header = mmap(NULL, FIRST_RING_OFFSET, PROT_READ | PROT_WRITE, MAP_SHARED, reader->fd, 0);
    if (header == MAP_FAILED)
        return error_system(error, errno, "cannot map shared memory");
    reader->header = header;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    int cause = pthread_mutex_init(&reader->header->life, &attributes);
    if (cause || (cause = pthread_mutex_lock(&reader->header->life)))
        return error_system(error, cause, "cannot take a lock in shared memory");
    drain->holds_life = true;
    return 0;
}

static int create_pipeline(struct drain *drain, int32_t pid, struct error *error)
{
    struct drain_setup *setup = drain->setup;
    drain->saving =
        (struct save_trace_settings){setup->trace_file, pid, messages_thread_id, &drain->reader};
    drain->pipeline = pipeline_create(
        &(struct pipeline_setup){.choice = setup->choice,
                                 .budget = &setup->budget,
                                 .resolver = setup->resolver,
                                 .workers = setup->workers,
                                 .has_accesses = true,
                                 .extra = setup->trace_file ? &save_trace_analysis : NULL,
                                 .extra_settings = &drain->saving});
    if (!drain->pipeline)
        return error_no_memory(error);
    messages_begin(&drain->reader, drain->pipeline, setup->resolver,
                   setup->choice->common.avoids_tuning);
    give_orders(drain);
    return 0;
}

static int start_thread(struct drain *drain, struct error *error)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int cause = pthread_create(&drain->thread, &attributes, run, drain);
    pthread_attr_destroy(&attributes);
    drain->has_thread = cause == 0;
    return cause ? error_system(error, cause, "cannot start a thread") : 0;
}

int drain_start(struct drain_setup *setup, int32_t pid, const char *program, bool starts_in_region,
                struct drain **started, struct error *error)
{
    struct drain *drain = calloc(1, sizeof *drain);
    if (!drain)
        return error_no_memory(error);
    drain->setup = setup;
    drain->reader = (struct message_reader){.fd = -1,
                                            .scope = setup->scope,
                                            .slice = &setup->choice->slice,
                                            .starts_in_region = starts_in_region,
                                            .is_instrumented = setup->is_instrumented};
    sem_init(&drain->answered, 0, 0);
    if ((!(drain->program = strdup(program)) && error_no_memory(error)) ||
        share_memory(drain, error) || create_pipeline(drain, pid, error) ||
        start_thread(drain, error)) {
        drain_destroy(drain);
        return -1;
    }
    *started = drain;
    return 0;
}

int drain_descriptor(const struct drain *drain, uint64_t *bytes)
{
    *bytes = drain->file_bytes;
    return drain->reader.fd;
}

int drain_collect(struct drain *drain, bool is_final, struct findings **findings,
                  struct error *error)
{
    struct gate *gate = &drain->reader.header->written;
    drain->demand = is_final ? DEMAND_END : DEMAND_SNAPSHOT;
    gate->futex++;
    syscall(SYS_futex, &gate->futex, FUTEX_WAKE, 1);
    TEMP_FAILURE_RETRY(sem_wait(&drain->answered));
    if (is_final) {
        pthread_join(drain->thread, NULL);
        drain->has_thread = false;
    }
    *findings = drain->findings;
    return *findings ? 0 : error_set(error, "%s", drain->failure.message);
}

void drain_destroy(struct drain *drain)
{
    if (!drain)
        return;
    struct findings *unwanted = NULL;
    struct error ignored;
    if (drain->has_thread)
        drain_collect(drain, true, &unwanted, &ignored);
    findings_destroy(unwanted);
    pipeline_destroy(drain->pipeline);
    messages_free(&drain->reader);
    if (drain->holds_life)
        pthread_mutex_unlock(&drain->reader.header->life);
    if (drain->reader.header)
        munmap(drain->reader.header, FIRST_RING_OFFSET);
    if (drain->reader.fd >= 0)
        close(drain->reader.fd);
    free(drain->program);
    free(drain);
}
