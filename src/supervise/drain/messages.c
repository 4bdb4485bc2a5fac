#include "supervise/drain/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ir/abi.h"
#include "stream/allocators.h"

#define NEVER_SHUT (UINT64_C(1) << 62)
enum { MOST_THREADS_AHEAD = 1 << 16 }; /* numbered, but not started yet */

void gate_raise(struct gate *gate, uint64_t position)
{
    atomic_store_explicit(&gate->position, position, memory_order_release);
    if (gate_opens(gate))
        syscall(SYS_futex, &gate->futex, FUTEX_WAKE, INT_MAX);
}

static struct pipeline *pipeline_of(const struct message_reader *reader)
{
    return reader->records.forms.pipeline;
}

static void update_scope(struct message_reader *reader)
{
    reader->records.is_counting =
        !reader->is_off &&
        (!reader->scope->regions.count || reader->starts_in_region || reader->open_regions);
}

void messages_begin(struct message_reader *reader, struct pipeline *pipeline,
                    struct resolver *resolver, bool avoids_tuning)
{
    reader->records.forms = (struct forms){.pipeline = pipeline, .needs = pipeline_needs(pipeline)};
    reader->records.read_usual = usual_reader_for(pipeline_needs(pipeline), avoids_tuning);
    reader->records.is_before_slice = reader->slice->skip || reader->slice->region;
    reader->records.skip = reader->slice->skip;
    reader->ir = (struct ir_reader){
        .forms = {.pipeline = pipeline, .resolver = resolver, .needs = pipeline_needs(pipeline)},
        .common = &reader->records,
        .awaits_region = reader->slice->region};
    pthread_mutex_init(&reader->tid_lock, NULL);
    update_scope(reader);
}

static void unmap_ring(struct ring *ring)
{
    if (ring->head)
        munmap(ring->head, SEGMENT_PAGE + ring->bytes);
    ring->head = NULL;
    array_free(&ring->ir.frames);
}

void messages_free(struct message_reader *reader)
{
    ARRAY_EACH (ring, &reader->rings)
        unmap_ring(ring);
    array_free(&reader->rings);
    array_free(&reader->tids);
    forms_free(&reader->records.forms);
    ir_forms_free(&reader->ir.forms);
}

void messages_ask_for_turns(const struct message_reader *reader)
{
    ARRAY_EACH (ring, &reader->rings) {
        if (ring->head && reader->is_instrumented)
            ring->head->ir_limit = 0;
        for (size_t at = 0; ring->head && at < ring->bytes; at += RING_GRANULE)
            atomic_store_explicit(
                &ring->head->is_open[(uint8_t)((RING_ORIGIN + at) / RING_GRANULE)], false,
                memory_order_relaxed);
    }
}

void messages_open_gates(const struct message_reader *reader)
{
    gate_raise(&reader->header->read, NEVER_SHUT);
    ARRAY_EACH (ring, &reader->rings)
        if (ring->head)
            gate_raise(&ring->head->read, NEVER_SHUT);
}

int32_t messages_thread_id(void *context, uint32_t thread)
{
    struct message_reader *reader = context;
    pthread_mutex_lock(&reader->tid_lock);
    int32_t tid = thread < reader->tids.count ? reader->tids.items[thread] : 0;
    pthread_mutex_unlock(&reader->tid_lock);
    return tid;
}

static int add_ring(struct message_reader *reader, uint32_t thread, const struct message_ring *told,
                    struct error *error)
{
    struct stat file;
    size_t known = reader->rings.count;
    if (thread > known + MOST_THREADS_AHEAD ||
        (thread < known && reader->rings.items[thread].bytes) ||
        (told->bytes != SMALL_RING_BYTES && told->bytes != LARGE_RING_BYTES) ||
        fstat(reader->fd, &file) || told->offset > (uint64_t)file.st_size ||
        file.st_size - told->offset < SEGMENT_PAGE + told->bytes)
        return shared_file_is_damaged(error);
    reader->present = NULL;
    if (thread >= known && !array_extend(&reader->rings, thread + 1 - known))
        return error_no_memory(error);
    void *head = mmap(NULL, SEGMENT_PAGE + told->bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                      reader->fd, (off_t)told->offset);
    if (head == MAP_FAILED)
        return error_system(error, errno, "cannot map a thread's ring");
    reader->rings.items[thread] = (struct ring){.head = head,
                                                .offset = told->offset,
                                                .bytes = told->bytes,
                                                .tid = told->tid,
                                                .is_left_out = told->is_left_out};
    memcpy(reader->records.state_bytes, reader->header->state_bytes,
           sizeof reader->records.state_bytes);
    return 0;
}

static int switch_to(struct message_reader *reader, struct ring *ring, struct error *error)
{
    if (ring == reader->present)
        return 0;
    pthread_mutex_lock(&reader->tid_lock);
    ring->has_had_turn = ring->has_had_turn || array_push(&reader->tids, ring->tid);
    pthread_mutex_unlock(&reader->tid_lock);
    if (!ring->has_had_turn)
        return error_no_memory(error);
    reader->present = ring;
    pipeline_switch_thread(pipeline_of(reader), ring - reader->rings.items);
    return 0;
}

static const uint64_t *words_at(const struct ring *ring, uint64_t offset)
{
    return (const uint64_t *)((const uint8_t *)ring->head + SEGMENT_PAGE + offset);
}

/* The last record may be read a little past its end, which must stay inside the ring. */
static int read_ring(struct message_reader *reader, struct ring *ring, uint64_t start,
                     uint64_t bytes, struct error *error)
{
    uint64_t room = ring->bytes - (RECORD_MAX_WORDS + GROUP_ACCESSES) * sizeof(uint64_t);
    if (start > room || bytes > room - start || (start | bytes) % sizeof(uint64_t))
        return shared_file_is_damaged(error);
    if (ring->is_left_out || !bytes)
        return 0;
    const uint64_t *words = words_at(ring, start);
    return switch_to(reader, ring, error) ||
                   records_read(&reader->records, words, words + bytes / sizeof *words, error)
               ? -1
               : 0;
}

static int read_ir_ring(struct message_reader *reader, struct ring *ring, uint64_t start,
                        uint64_t bytes, struct error *error)
{
    uint64_t room = ring->bytes - 2 * SONDE_IR_MAX_RECORD_BYTES;
    if (start > room || bytes > room - start)
        return shared_file_is_damaged(error);
    const uint8_t *at = (const uint8_t *)ring->head + SEGMENT_PAGE + start;
    return bytes && (switch_to(reader, ring, error) ||
                     ir_records_read(&reader->ir, &ring->ir, at, at + bytes, error))
               ? -1
               : 0;
}

static int take_turn(struct message_reader *reader, struct ring *ring,
                     const struct message_turn *turn, struct error *error)
{
    if ((reader->is_instrumented ? read_ir_ring : read_ring)(
            reader, ring, turn->start % ring->bytes, turn->end - turn->start, error))
        return -1;
    ring->position = turn->end;
    gate_raise(&ring->head->read, turn->end);
    return 0;
}

/* The record of a loop or system call that was under way, which may have grown since. */
static uint64_t pending_bytes(const struct message_reader *reader, const struct ring *ring,
                              uint64_t offset)
{
    if (offset >= ring->bytes || offset % sizeof(uint64_t))
        return 0;
    return sizeof(uint64_t) *
           records_length(&reader->records, words_at(ring, offset), words_at(ring, ring->bytes));
}

/* A loop that was under way is read as far as it has come. */
static uint64_t last_ir_byte(const struct ring_head *head)
{
    uint64_t cursor = head->ir_cursor, loop_end = head->ir_loop_end;
    return (loop_end > cursor ? loop_end : cursor) - head->ir_origin;
}

int messages_take_last_records(struct message_reader *reader, uint64_t written, struct error *error)
{
    ARRAY_EACH (ring, &reader->rings) {
        if (!ring->head)
            continue;
        uint64_t cursor = ring->head->cursor, next = ring->head->next_cursor;
        uint64_t start = ring->position % ring->bytes;
        uint64_t end = cursor - RING_ORIGIN;
        if (reader->is_instrumented)
            end = last_ir_byte(ring->head);
        else if (next > cursor)
            end += pending_bytes(reader, ring, end);
        if (reader->header->written.position != written)
            return 0; /* the process lives on, and its records may be of blocks not told of yet */
        if (end < start)
            start = 0; /* a new lap */
        if ((reader->is_instrumented ? read_ir_ring : read_ring)(reader, ring, start, end - start,
                                                                 error))
            return -1;
    }
    return 0;
}

static void end_thread(struct message_reader *reader, struct ring *ring)
{
    if (!ring->is_left_out)
        pipeline_end_thread(pipeline_of(reader));
    reader->present = NULL;
    unmap_ring(ring);
    fallocate(reader->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)ring->offset,
              (off_t)(SEGMENT_PAGE + ring->bytes));
}

static void add_transfer(struct message_reader *reader, const struct message_transfer *transfer)
{
    if (!(reader->records.forms.needs & NEEDS_TRANSFERS))
        return;
    /* Else the work of an interrupted instruction would have the time of the handler's first. */
    if (transfer->kind == TRANSFER_SIGNAL)
        pipeline_flush(pipeline_of(reader));
    struct draft *draft = draft_with_room(pipeline_of(reader));
    draft->transfers[draft->transfer_count++] = (struct trace_transfer){
        transfer->sp, draft->time, TRACE_NONE,
        transfer->kind == TRANSFER_SIGNAL ? TRANSFER_SIGNAL : TRANSFER_SIGNAL_RETURN};
}

/* The byte before the return address stands for the call, which may never have been traced. */
static uint32_t caller_of(struct pipeline *pipeline, const struct message_notice *told)
{
    struct trace_instruction call = {.address = told->returns_to - 1,
                                     .place = {told->place.module, told->place.offset - 1}};
    return told->returns_to ? pipeline_instruction(pipeline, &call, &(struct trace_work){0})
                            : TRACE_NONE;
}

static int add_notice(struct message_reader *reader, const struct message_notice *told,
                      struct error *error)
{
    struct pipeline *pipeline = pipeline_of(reader);
    if (told->kind > NOTICE_CATEGORY || told->allocator >= allocator_count)
        return shared_file_is_damaged(error);
    struct trace_notice notice = {
        .address = told->address,
        .bytes = told->bytes,
        .other = told->other,
        .kind = told->kind,
        .instruction = caller_of(pipeline, told),
        .module = told->kind == NOTICE_MODULE ? told->place.module : ANONYMOUS_MODULE,
        .text = told->allocator < 0 ? "" : allocators[told->allocator].name};
    if (told->kind == NOTICE_CATEGORY && !told->bytes)
        notice.text = NULL;
    else if (told->kind >= NOTICE_TAG &&
             !(notice.text = pipeline_text(pipeline, (const char *)(told + 1))))
        return error_no_memory(error);
    struct draft *draft = draft_with_room(pipeline_of(reader));
    notice.time = draft->time;
    draft->notices[draft->notice_count++] = notice;
    return 0;
}

static int change_region(struct message_reader *reader, const struct message_region *told,
                         struct error *error)
{
    const pattern_list *patterns = &reader->scope->function_regions;
    if (told->pattern >= (int32_t)patterns->count)
        return shared_file_is_damaged(error);
    const char *name =
        told->pattern < 0 ? (const char *)(told + 1) : patterns->items[told->pattern].text;
    if (told->change == COUNTING_STARTS || told->change == COUNTING_STOPS)
        reader->is_off = told->change == COUNTING_STOPS;
    else if (scope_names_region(reader->scope, name))
        reader->open_regions += told->change == REGION_OPENS ? 1 : -1;
    update_scope(reader);
    return 0;
}

static void change_slice(struct message_reader *reader, const struct message_slice *told)
{
    reader->is_slice_over = told->is_over;
    reader->ir.awaits_region = false;
    if (!reader->is_instrumented)
        reader->records.skipped = told->instructions;
}

/* What a thread that is left out does to the memory that it shares still counts. */
static int take_from_thread(struct message_reader *reader, struct ring *ring,
                            const struct message_header *message, struct error *error)
{
    const void *body = message + 1;
    if (!ring->is_left_out && switch_to(reader, ring, error))
        return -1;
    switch (message->type) {
    case MESSAGE_CUT:
        return ring->is_left_out ? 0
                                 : records_read_cut(&reader->records, body,
                                                    message->bytes - sizeof *message, error);
    case MESSAGE_THREAD_END:
        end_thread(reader, ring);
        return 0;
    case MESSAGE_TRANSFER:
        if (!ring->is_left_out)
            add_transfer(reader, body);
        return 0;
    case MESSAGE_NOTICE:
        return ring->is_left_out && !reader->present ? 0 : add_notice(reader, body, error);
    case MESSAGE_REGION:
        return change_region(reader, body, error);
    case MESSAGE_SLICE:
        change_slice(reader, body);
        return 0;
    case MESSAGE_IR_OBJECT:
        return ir_records_take_object(&reader->ir, body, error);
    case MESSAGE_IR_RESUME:
        ring->ir.iterations_read = ((const struct message_ir_resume *)body)->iterations;
        return 0;
    default:
        return shared_file_is_damaged(error);
    }
}

int messages_take(struct message_reader *reader, const struct message_header *message,
                  struct error *error)
{
    const void *body = message + 1;
    if (message->type == MESSAGE_BLOCK)
        return forms_define(&reader->records.forms, body, message->bytes - sizeof *message, error);
    if (message->type == MESSAGE_IR_UNIT)
        return ir_forms_add_unit(&reader->ir.forms,
                                 ((const struct message_ir_unit *)body)->description, error);
    if (message->type == MESSAGE_RING)
        return add_ring(reader, message->thread, body, error);
    if (message->thread >= reader->rings.count || !reader->rings.items[message->thread].head)
        return shared_file_is_damaged(error);
    struct ring *ring = &reader->rings.items[message->thread];
    return message->type == MESSAGE_TURN ? take_turn(reader, ring, body, error)
                                         : take_from_thread(reader, ring, message, error);
}
