/* Writes this image's event stream (stream/rings.h). If no analysis was chosen, or nobody reads any
 * more, all of this does nothing. Except where noted, the caller has the engine lock. */
#pragma once

#include "engine/thread.h"
#include "stream/rings.h"

#define SLOT_RING_HEAD (RING_ORIGIN - PAGE)

/* After record_open(), and in the child of a fork after record_reopen(). */
void rings_open(void);
/* Whether anyone reads. Needs no lock. */
bool rings_are_read(void);
/* Whether the reader has said that it has all that it wants. */
bool rings_are_done(void);
/* All zeros if no analysis was chosen. */
const struct rings_orders *rings_orders(void);

static inline struct ring_head *ring_head_of(const struct thread *thread)
{
    return thread_part(thread, SLOT_RING_HEAD);
}

/* After record_add_thread(). The reader hears of it once the thread has its ids. */
void rings_add_thread(struct thread *thread);
void rings_start_thread(struct thread *thread);
void rings_end_thread(struct thread *thread);

struct message_piece {
    const void *bytes;
    size_t size;
};

/* Sends a message whose place among the records does not matter. */
void rings_send(enum message_type type, const struct thread *thread,
                const struct message_piece *pieces, size_t count);
/* Sends one that comes after all that any thread has recorded. `thread` is not in the cache. */
void rings_tell(enum message_type type, struct thread *thread, const void *body, size_t body_bytes,
                const void *tail, size_t tail_bytes);

/* The system call under way has been made. Needs no lock. */
void rings_commit_call(struct thread *thread);
/* Takes the last record back off the ring. False if it has had its turn. */
bool rings_retract(struct thread *thread, size_t words);

/* For a thread that found its granule shut: waits until there is room, without the lock. */
void rings_make_room(struct thread *thread);
