#include "engine/shares.h"

#include <string.h>

#include "engine/engine.h"
#include "engine/record.h"

enum { FIRST_SHARE_BYTES = 16 * KIB, COUNTERS_PER_COMPARISON = 128 };

/* The index is an open-addressed table of share numbers plus one, at most half full. */
static uint32_t *index_slot(const struct thread *thread, uint32_t counter, uint32_t state)
{
    const struct share *shares = thread_part(thread, SLOT_SHARES);
    uint32_t *index = thread_part(thread, SLOT_INDEX);
    for (uint64_t at = ((uint64_t)state << 24 | counter) * 0x9e3779b97f4a7c15 >> 32;; at++) {
        uint32_t *slot = &index[at & (thread->index_bytes / sizeof *index - 1)];
        if (!*slot || (shares[*slot - 1].counter == counter && shares[*slot - 1].state == state))
            return slot;
    }
}

static void double_shares(struct thread *thread)
{
    size_t added = thread->share_bytes ? thread->share_bytes : FIRST_SHARE_BYTES;
    if (thread->share_bytes == SLOT_MAX_SHARE_BYTES)
        engine_stop("a thread has passed the limit of %zu pairs of a region and a block",
                    thread->share_count);
    record_map_piece(RECORD_SHARE_PIECE, thread,
                     thread_part(thread, SLOT_SHARES + thread->share_bytes), added);
    thread->share_bytes += added;

    zone_unmap(thread_part(thread, SLOT_INDEX), thread->index_bytes);
    thread->index_bytes = thread->share_bytes / sizeof(struct share) * 2 * sizeof(uint32_t);
    zone_map(thread_part(thread, SLOT_INDEX), thread->index_bytes);
    const struct share *shares = thread_part(thread, SLOT_SHARES);
    for (size_t i = 0; i < thread->share_count; i++)
        *index_slot(thread, shares[i].counter, shares[i].state) = i + 1;
}

static void credit(struct thread *thread, uint32_t counter, uint32_t state, int64_t amount)
{
    if (thread->share_count * sizeof(struct share) == thread->share_bytes)
        double_shares(thread);
    volatile struct share *shares = thread_part(thread, SLOT_SHARES);
    uint32_t *slot = index_slot(thread, counter, state);
    if (!*slot) {
        *slot = ++thread->share_count;
        shares[*slot - 1].state = state;
        shares[*slot - 1].counter = counter;
    }
    shares[*slot - 1].amount += amount;
}

static void settle_thread(struct thread *thread, uint32_t state)
{
    if (thread->seen_bytes < thread->counter_bytes) {
        zone_map(thread_part(thread, SLOT_SEEN + thread->seen_bytes),
                 thread->counter_bytes - thread->seen_bytes);
        thread->seen_bytes = thread->counter_bytes;
    }
    uint64_t *seen = thread_part(thread, SLOT_SEEN);
    const uint64_t *counters = thread_part(thread, SLOT_COUNTERS);
    for (uint32_t first = 0; first < record_counter_limit(); first += COUNTERS_PER_COMPARISON) {
        if (memcmp(seen + first, counters + first, COUNTERS_PER_COMPARISON * sizeof *seen) == 0)
            continue;
        for (uint32_t i = first; i < first + COUNTERS_PER_COMPARISON; i++) {
            uint64_t now = thread_counters(thread)[i];
            if (now != seen[i])
                credit(thread, i, state, now - seen[i]);
            seen[i] = now;
        }
    }
}

void shares_settle(uint32_t ending_state)
{
    for (struct thread *thread = thread_next(NULL); thread; thread = thread_next(thread))
        settle_thread(thread, ending_state);
}
