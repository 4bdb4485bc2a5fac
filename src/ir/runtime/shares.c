/* Counters know nothing of regions. Whenever the region state changes, what each has gained since
 * the last change is written down as a share of the state that ends (stream/segment.h). */
#include "ir/runtime/runtime.h"

enum { COUNTERS_PER_COMPARISON = 128 };

static void credit(struct thread *thread, uint32_t counter, int64_t amount)
{
    uint32_t *number = map_slot(&thread->share_numbers, counter, runtime.state);
    volatile struct share *shares = thread->shares;
    if (!*number) {
        if (thread->share_numbers.count > runtime.piece_bytes / sizeof *shares)
            give_up("a thread has passed the limit on pairs of a region and a block");
        *number = thread->share_numbers.count;
        shares[*number - 1].state = runtime.state;
        shares[*number - 1].counter = counter;
    }
    shares[*number - 1].amount += amount;
}

static void settle_thread(struct thread *thread)
{
    if (!thread->seen) {
        thread->seen = memory_map(NULL, runtime.piece_bytes, -1, 0);
        thread->shares = segment_take_piece(RECORD_SHARE_PIECE, thread, NULL);
    }
    uint64_t *seen = thread->seen;
    for (uint32_t first = 0; first < runtime.counter_limit; first += COUNTERS_PER_COMPARISON) {
        if (!memcmp(seen + first, thread->counters + first, COUNTERS_PER_COMPARISON * sizeof *seen))
            continue;
        for (uint32_t i = first; i < first + COUNTERS_PER_COMPARISON; i++) {
            uint64_t now = __atomic_load_n(&thread->counters[i], __ATOMIC_RELAXED);
            if (now != seen[i])
                credit(thread, i, (int64_t)(now - seen[i]));
            seen[i] = now;
        }
    }
}

void shares_settle(void)
{
    for (struct thread *thread = runtime.threads; thread; thread = thread->next)
        settle_thread(thread);
}

void shares_forget(struct thread *thread)
{
    memory_unmap(thread->seen, runtime.piece_bytes);
    memory_unmap(thread->shares, runtime.piece_bytes);
    map_free(&thread->share_numbers);
    thread->seen = NULL;
    thread->shares = NULL;
}
