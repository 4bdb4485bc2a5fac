/* Writes the queue of the event stream (stream/rings.h). */
#include <linux/futex.h>
#include <time.h>

#include "ir/runtime/runtime.h"

static struct {
    struct rings_header *header; /* the queue follows */
    struct window window;
    uint64_t written;
} stream;

static void attach_stream(const struct reply *reply, int fd)
{
    stream.header = memory_map(stream.header, FIRST_RING_OFFSET, fd, 0);
    window_open(&stream.window, fd, FIRST_RING_OFFSET, reply->segment_bytes);
    stream.header->is_closed = stream.header->is_closed || fd < 0;
    stream.written = 0;
    runtime.orders = stream.header->orders;
}

void stream_open(void)
{
    static struct reply reply;
    if (!runtime.welcome.is_analysed ||
        (runtime.image != NO_IMAGE && supervisor_ask(supervisor_request(REQUEST_RINGS), -1, &reply,
                                                     offsetof(struct reply, hooks), attach_stream)))
        return;
    reply.segment_bytes = INT64_MAX;
    attach_stream(&reply, -1);
}

bool stream_is_done(void)
{
    return stream.header && stream.header->is_done;
}

/* A mutex starts with its futex. */
bool stream_is_read(void)
{
    const struct rings_header *header = stream.header;
    return header && !header->is_done && !header->is_closed &&
           !(*(const volatile int *)(const void *)&header->life & FUTEX_OWNER_DIED);
}

void stream_wake_reader(void)
{
    if (stream.header && gate_opens(&stream.header->written))
        syscall(SYS_futex, &stream.header->written.futex, (long)FUTEX_WAKE, 1L);
}

/* Wakes now and then, to see whether the supervisor still lives. */
void stream_wait(struct gate *gate, uint64_t position)
{
    const struct timespec patience = {.tv_nsec = 100000000};
    stream_wake_reader();
    for (uint32_t value; stream_is_read() && gate_is_shut(gate, position, &value);)
        syscall(SYS_futex, &gate->futex, (long)FUTEX_WAIT, (long)value, &patience);
}

static void put_in_queue(const void *bytes, size_t size)
{
    char *queue = (char *)stream.header + QUEUE_OFFSET;
    size_t at = stream.written % QUEUE_BYTES;
    size_t first = size < QUEUE_BYTES - at ? size : QUEUE_BYTES - at;
    memcpy(queue + at, bytes, first);
    memcpy(queue, (const char *)bytes + first, size - first);
    stream.written += size;
}

void stream_send(enum message_type type, const struct thread *thread_or_null, const void *body,
                 size_t size, const char *text)
{
    const uint64_t zeros = 0;
    size_t length = strlen(text), padding = -(size + length) % sizeof zeros;
    struct message_header header = {type, sizeof header + size + length + padding,
                                    thread_or_null ? thread_or_null->number : 0};
    if (stream.header && stream.written + header.bytes > stream.header->read.position + QUEUE_BYTES)
        stream_wait(&stream.header->read, stream.written - QUEUE_BYTES / 2);
    if (!stream_is_read())
        return;
    put_in_queue(&header, sizeof header);
    put_in_queue(body, size);
    put_in_queue(text, length);
    put_in_queue(&zeros, padding);
    atomic_store_explicit(&stream.header->written.position, stream.written, memory_order_release);
    if (stream.written % (QUEUE_BYTES / 4) < header.bytes)
        stream_wake_reader();
}

void stream_tell(enum message_type type, struct thread *thread, const void *body, size_t size,
                 const char *text)
{
    ring_give_turns(thread);
    stream_send(type, thread, body, size, text);
}

void stream_tell_notice(struct message_notice notice, const char *text)
{
    notice.allocator = -1;
    if (runtime.orders.wants_notices)
        stream_tell(MESSAGE_NOTICE, own.thread, &notice, sizeof notice, text);
}

void *stream_take_piece(void *address, size_t bytes, uint64_t *offset)
{
    return window_take(&stream.window, address, bytes, offset);
}
