#include "engine/rings.h"

#include <linux/futex.h>
#include <string.h>
#include <time.h>

#include "engine/engine.h"
#include "engine/record.h"
#include "engine/supervisor.h"
#include "engine/window.h"

enum {
    LARGE_RING_THREADS = 8, /* further threads get small rings */
    TURNS_PER_LAP = 8,
    ROOMY_FILE_BYTES = 256 * MIB,
};

_Static_assert(SLOT_COUNTERS + SLOT_MAX_COUNTER_BYTES <= SLOT_RING_HEAD &&
                   RING_ORIGIN + LARGE_RING_BYTES <= SLOT_SEEN,
               "the ring lies between the counters and the shares");
_Static_assert((int)RINGS_STATE_COMPONENTS == XSAVE_COMPONENTS, "a size for each");

static struct {
    struct rings_header *header; /* the queue follows */
    struct rings_orders orders;
    struct spare_window spare;
    uint64_t written, read; /* of the queue; the latter as last seen */
} stream;

static void attach(const struct reply *reply, int fd)
{
    stream.header = window_map(stream.header, fd, 0, FIRST_RING_OFFSET);
    stream.spare = (struct spare_window){window_map(stream.spare.page, fd, FIRST_RING_OFFSET, PAGE),
                                         FIRST_RING_OFFSET, reply->segment_bytes};
    stream.header->is_closed = stream.header->is_closed || fd < 0;
    stream.orders = stream.header->orders;
    stream.written = stream.read = 0;
    memcpy(stream.header->state_bytes, cpu.component_bytes, sizeof cpu.component_bytes);
}

void rings_open(void)
{
    static const struct reply unobserved = {.segment_bytes = INT64_MAX};
    if (!engine.launch.is_analysed)
        return;
    if (!stream.header) {
        stream.header = zone_take_lane();
        stream.spare.page = zone_take_lane();
    }
    if (record_image() == NO_IMAGE ||
        !supervisor_ask(&(struct request){.type = REQUEST_RINGS, .parent_image = record_image()},
                        -1, attach))
        attach(&unobserved, -1);
}

bool rings_are_done(void)
{
    return stream.header && stream.header->is_done;
}

bool rings_are_read(void)
{
    const struct rings_header *header = stream.header;
    return header && !header->is_done && !header->is_closed &&
           !(*(const volatile int *)&header->life.__data.__lock & FUTEX_OWNER_DIED);
}

const struct rings_orders *rings_orders(void)
{
    return &stream.orders;
}

static void wake_reader(void)
{
    if (gate_opens(&stream.header->written))
        sys(SYS_futex, &stream.header->written.futex, FUTEX_WAKE, 1);
}

static void wait_for(struct gate *gate, uint64_t position)
{
    static const struct timespec patience = {.tv_nsec = 100000000};
    wake_reader();
    for (uint32_t value; rings_are_read() && gate_is_shut(gate, position, &value);)
        sys(SYS_futex, &gate->futex, FUTEX_WAIT, value, &patience);
}

static void put(const void *bytes, size_t size)
{
    uint8_t *queue = (uint8_t *)stream.header + QUEUE_OFFSET;
    size_t at = stream.written % QUEUE_BYTES, room = QUEUE_BYTES - at;
    memcpy(queue + at, bytes, size < room ? size : room);
    if (size > room)
        memcpy(queue, (const uint8_t *)bytes + room, size - room);
    stream.written += size;
}

void rings_send(enum message_type type, const struct thread *thread,
                const struct message_piece *pieces, size_t count)
{
    static const uint64_t zeros;
    size_t bytes = sizeof(struct message_header);
    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].size;
    struct message_header header = {type, round_up(bytes, sizeof zeros), thread->number};
    if (stream.header && stream.written + header.bytes > stream.read + QUEUE_BYTES) {
        wait_for(&stream.header->read, stream.written - QUEUE_BYTES / 2);
        stream.read = stream.header->read.position;
    }
    if (!rings_are_read())
        return;
    put(&header, sizeof header);
    for (size_t i = 0; i < count; i++)
        put(pieces[i].bytes, pieces[i].size);
    put(&zeros, header.bytes - bytes);
    atomic_store_explicit(&stream.header->written.position, stream.written, memory_order_release);
    if (stream.written % (QUEUE_BYTES / 4) < header.bytes)
        wake_reader();
}

static uint64_t position_of(const struct thread *thread)
{
    return thread->ring.lap_start + ring_head_of(thread)->cursor - RING_ORIGIN;
}

static void give_turn(struct thread *thread)
{
    struct message_turn turn = {thread->ring.published, position_of(thread)};
    if (turn.end > turn.start)
        rings_send(MESSAGE_TURN, thread, &(struct message_piece){&turn, sizeof turn}, 1);
    thread->ring.published = turn.end;
}

static void give_turns(struct thread *last)
{
    for (struct thread *thread = thread_next(NULL); thread; thread = thread_next(thread))
        if (thread != last && thread->ring.bytes)
            give_turn(thread);
    give_turn(last);
}

void rings_commit_call(struct thread *thread)
{
    struct ring_head *head = ring_head_of(thread);
    if (thread->ring.bytes && head->next_cursor > head->cursor)
        atomic_store_explicit(&head->cursor, head->next_cursor, memory_order_release);
}

void rings_tell(enum message_type type, struct thread *thread, const void *body, size_t body_bytes,
                const void *tail, size_t tail_bytes)
{
    if (!rings_are_read() || !thread->ring.is_announced)
        return;
    rings_commit_call(thread);
    give_turns(thread);
    struct message_piece pieces[] = {{body, body_bytes}, {tail, tail_bytes}};
    rings_send(type, thread, pieces, tail_bytes ? 2 : body_bytes != 0);
}

bool rings_retract(struct thread *thread, size_t words)
{
    if (position_of(thread) == thread->ring.published)
        return false;
    ring_head_of(thread)->cursor -= words * sizeof(uint64_t);
    return true;
}

static size_t bytes_for_new_ring(void)
{
    size_t threads = 0;
    for (struct thread *thread = thread_next(NULL); thread && threads <= LARGE_RING_THREADS;
         thread = thread_next(thread))
        threads++;
    return threads <= LARGE_RING_THREADS && stream.spare.file_bytes >= ROOMY_FILE_BYTES
               ? LARGE_RING_BYTES
               : SMALL_RING_BYTES;
}

void rings_add_thread(struct thread *thread)
{
    if (!stream.header)
        return;
    struct ring_head *head = ring_head_of(thread);
    thread->ring = (struct thread_ring){.bytes = bytes_for_new_ring()};
    thread->ring.offset = window_hand_out(&stream.spare, head, PAGE + thread->ring.bytes);
    head->cursor = head->next_cursor = RING_ORIGIN;
}

void rings_start_thread(struct thread *thread)
{
    if (!stream.header)
        return;
    struct message_ring ring = {thread->ring.offset, thread->ring.bytes, thread->tid,
                                thread->borrows_memory && !engine.launch.follows_children};
    thread->ring.is_announced = true;
    rings_tell(MESSAGE_RING, thread, &ring, sizeof ring, NULL, 0);
}

void rings_end_thread(struct thread *thread)
{
    rings_tell(MESSAGE_THREAD_END, thread, NULL, 0, NULL, 0);
}

static void start_lap(struct thread *thread)
{
    struct ring_head *head = ring_head_of(thread);
    head->next_cursor = RING_ORIGIN;
    head->cursor = RING_ORIGIN;
    thread->ring.published = thread->ring.lap_start += thread->ring.bytes;
}

/* Once the ring is full, the thread sleeps until half of it is free, so that both sides wake
 * seldom. */
static void open_granules(struct thread *thread)
{
    struct ring_head *head = ring_head_of(thread);
    uint64_t bytes = thread->ring.bytes,
             start = round_down(head->cursor - RING_ORIGIN, RING_GRANULE);
    uint64_t end = start + bytes / TURNS_PER_LAP < bytes ? start + bytes / TURNS_PER_LAP
                                                         : bytes - RING_GRANULE;
    if (thread->ring.lap_start + end + RING_GRANULE > head->read.position + bytes)
        wait_for(&head->read, thread->ring.lap_start + start - bytes / 2);
    for (uint64_t at = 0; at < bytes; at += RING_GRANULE)
        atomic_store_explicit(&head->is_open[(uint8_t)((RING_ORIGIN + at) / RING_GRANULE)],
                              at >= start && at < end, memory_order_relaxed);
}

void rings_make_room(struct thread *thread)
{
    engine_lock();
    give_turns(thread);
    if (ring_head_of(thread)->cursor - RING_ORIGIN >= thread->ring.bytes - RING_GRANULE)
        start_lap(thread);
    engine_unlock();
    wake_reader();
    open_granules(thread);
}
