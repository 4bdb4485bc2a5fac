#include "analysis/working_set/window.h"

bool window_open(struct window *window, struct budget *budget, uint64_t first_sample,
                 uint64_t every, uint64_t tau)
{
    if (!table_reserve(budget, &window->buckets, 2))
        return false;
    /* One horizon falls in each period, and cuts it in two. */
    int64_t cut = first_sample - tau % every;
    window->buckets.items[0] = (struct window_bucket){cut, 0};
    window->buckets.items[1] = (struct window_bucket){cut + every, 0};
    window->end = 2;
    window->horizon = first_sample - tau;
    return true;
}

/* The newest bucket stays even if it is empty, as its times are still to come. */
static void squeeze(struct window *window)
{
    size_t kept = 0;
    for (size_t i = window->oldest; i < window->end; i++)
        if (window->buckets.items[i].pages || i == window->end - 1)
            window->buckets.items[kept++] = window->buckets.items[i];
    window->oldest = 0;
    window->end = kept;
}

bool window_advance(struct window *window, struct budget *budget, uint64_t every)
{
    if (window->end == window->buckets.capacity) {
        squeeze(window);
        if (!table_reserve(budget, &window->buckets, 2 * window->end))
            return false;
    }
    struct window_bucket *buckets = window->buckets.items;
    buckets[window->end] = (struct window_bucket){buckets[window->end - 1].until + every, 0};
    window->end++;
    window->horizon += every;
    while (buckets[window->oldest].until <= window->horizon)
        window->pages -= buckets[window->oldest++].pages;
    return true;
}
