/* Keeps a thread's ring supplied with room, and hands its records to the reader in turns.
 *
 * A signal may strike while instrumented code is writing a record, or is about to, with the cursor
 * in a register. So what lies at the cursor is put aside while the handler writes on. Afterwards
 * the thread waits until all has been read, and goes on at the old place, one lap further. A
 * handler that never returns leaves nothing to undo. */
#include "ir/runtime/runtime.h"

enum { TURNS_PER_LAP = 8, UNUSED_END_BYTES = 4 * SONDE_IR_MAX_RECORD_BYTES };

_Static_assert(offsetof(struct ring_head, ir_loop_end) - offsetof(struct ring_head, ir_cursor) ==
                   offsetof(struct sonde_ir_ring, loop_end),
               "a ring's head holds a struct sonde_ir_ring");

static char *origin_of(const struct thread *thread)
{
    return (char *)thread->head + SEGMENT_PAGE;
}

static uint64_t ring_position(const struct thread *thread)
{
    return thread->lap_start +
           (__atomic_load_n(&thread->ring->cursor, __ATOMIC_ACQUIRE) - origin_of(thread));
}

void ring_open(struct thread *thread, bool is_large)
{
    if (!runtime.welcome.is_analysed) {
        thread->ring = &thread->scratch_ring;
        return;
    }
    if (!thread->head)
        thread->ring_bytes = is_large ? LARGE_RING_BYTES : SMALL_RING_BYTES;
    struct message_ring message = {.bytes = thread->ring_bytes, .tid = thread->tid};
    thread->head = stream_take_piece(thread->head, thread->ring_bytes + GRAIN, &message.offset);
    thread->ring = (struct sonde_ir_ring *)(void *)&thread->head->ir_cursor;
    thread->head->ir_origin = (uintptr_t)(thread->ring->cursor = origin_of(thread));
    thread->lap_start = thread->published = 0;
    stream_tell(MESSAGE_RING, thread, &message, sizeof message, "");
}

static void give_turn(struct thread *thread)
{
    struct message_turn turn = {thread->published, ring_position(thread)};
    if (turn.end > turn.start)
        stream_send(MESSAGE_TURN, thread, &turn, sizeof turn, "");
    thread->published = turn.end;
}

void ring_give_turns(struct thread *last)
{
    if (!stream_is_read())
        return;
    for (struct thread *thread = runtime.threads; thread; thread = thread->next)
        if (thread != last && thread->head)
            give_turn(thread);
    if (last && last->head)
        give_turn(last);
}

/* The empty turn tells the reader where to look if the process dies now. */
static void start_lap(struct thread *thread, struct sonde_ir_ring ring)
{
    *thread->ring = ring;
    thread->lap_start += thread->ring_bytes;
    thread->published = ring_position(thread);
    struct message_turn turn = {thread->published, thread->published};
    stream_send(MESSAGE_TURN, thread, &turn, sizeof turn, "");
}

/* Once the ring is full, the thread sleeps until half of it is free. A program that is to stop
 * after its slice must not get ahead at all, since a few records of loops may be its whole run. */
void ring_make_room(struct thread *thread)
{
    char *origin = origin_of(thread);
    uint64_t bytes = thread->ring_bytes, last = bytes - UNUSED_END_BYTES;
    ring_give_turns(thread);
    if ((uint64_t)(thread->ring->cursor - origin) >= last)
        start_lap(thread, (struct sonde_ir_ring){origin, origin, origin});
    stream_wake_reader();
    uint64_t start = thread->ring->cursor - origin, end = start + bytes / TURNS_PER_LAP;
    end = end < last ? end : last;
    if (thread->lap_start + end + UNUSED_END_BYTES > thread->head->read.position + bytes)
        stream_wait(&thread->head->read, thread->lap_start + start - bytes / 2);
    thread->ring->limit = origin + end;
    if (runtime.orders.stops_program && !runtime.orders.slice_entry)
        stream_wait(&thread->head->read, thread->published);
}

/* The iterations that a loop has completed come before the handler. */
void ring_interrupt(struct thread *thread, struct interruption *interruption)
{
    struct sonde_ir_ring *ring = thread->ring;
    *interruption = (struct interruption){*ring, thread->signal_depth++};
    memcpy(thread->scratch[interruption->depth % SCRATCH_RECORDS], ring->cursor,
           SONDE_IR_MAX_RECORD_BYTES);
    if (ring->loop_end > ring->cursor)
        __atomic_store_n(&ring->cursor, ring->loop_end, __ATOMIC_RELEASE);
}

void ring_resume(struct thread *thread, const struct interruption *interruption)
{
    const struct sonde_ir_ring *old = &interruption->ring;
    const char *aside = thread->scratch[interruption->depth % SCRATCH_RECORDS];
    thread->signal_depth = interruption->depth;
    give_turn(thread);
    stream_wait(&thread->head->read, thread->published);
    memcpy(old->cursor, aside, SONDE_IR_MAX_RECORD_BYTES);
    start_lap(thread, *old);
    if (old->loop_end > old->cursor)
        stream_send(MESSAGE_IR_RESUME, thread, aside + sizeof(uint32_t),
                    sizeof(struct message_ir_resume), "");
}
