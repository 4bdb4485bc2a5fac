/* Counts the pages whose last access is recent enough for the next sample, without looking at them.
 *
 * Each sample forgets the times up to its horizon, which is `tau` before it. Pages are counted in
 * buckets, by the horizon that will forget them. A page that is touched again moves to a new
 * bucket, and a sample drops one bucket whole. Empty buckets are squeezed out, so there are never
 * many more than pages, however long the window is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/budget.h"

struct window_bucket {
    int64_t until; /* it has the times after the bucket before it, up to this */
    uint64_t pages;
};

struct window {
    uint64_t pages;
    int64_t horizon; /* of the next sample */
    size_t oldest, end;
    TABLE(struct window_bucket) buckets;
};

/* Those that return a bool return false if memory ran out. */

/* Starts an all-zero window, for the times up to the first sample. */
bool window_open(struct window *window, struct budget *budget, uint64_t first_sample,
                 uint64_t every, uint64_t tau);
/* After a sample: makes ready for the next one. */
bool window_advance(struct window *window, struct budget *budget, uint64_t every);

/* Adds 1 or -1 pages that were last touched at `time`, which is not after the next sample. */
static inline void window_count(struct window *window, uint64_t time, int change)
{
    if (time == 0 || (int64_t)time <= window->horizon)
        return;
    struct window_bucket *bucket = &window->buckets.items[window->oldest];
    for (size_t count = window->end - window->oldest; count > 1; count -= count / 2)
        bucket += bucket[count / 2 - 1].until < (int64_t)time ? count / 2 : 0;
    bucket->pages += change;
    window->pages += change;
}
