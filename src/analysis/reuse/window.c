#include "analysis/reuse/window.h"

#include "analysis/reuse/stack.h"

enum { LEAF_BITS = 6 };

void reuse_window_init(struct reuse_window *window, struct budget *budget, uint64_t length)
{
    window->length = length;
    window->horizon = 1;
    address_map_init(&window->last_times, budget, sizeof(uint64_t), LEAF_BITS);
}

void reuse_window_free(struct reuse_window *window)
{
    struct budget *budget = window->last_times.budget;
    if (!budget)
        return;
    address_map_free(&window->last_times);
    table_free(budget, &window->is_last);
    *window = (struct reuse_window){0};
}

static void mark(struct reuse_window *window, uint64_t time, bool is_last)
{
    uint64_t place = time % window->length, bit = UINT64_C(1) << place % 64;
    uint64_t *word = &window->is_last.items[place / 64];
    window->recent += is_last - !!(*word & bit);
    *word = is_last ? *word | bit : *word & ~bit;
}

/* Returns whether the line was remembered. */
static bool touch(struct reuse_window *window, uint64_t *last_time)
{
    bool is_known = *last_time >= window->horizon;
    window->time++;
    if (is_known && window->time - *last_time < window->length)
        mark(window, *last_time, false);
    mark(window, window->time, true);
    *last_time = window->time;
    window->remembered += !is_known;
    if (window->remembered > window->length) {
        window->remembered = window->recent;
        window->horizon = window->time + 1 - window->length;
    }
    return is_known;
}

bool reuse_window_take(struct reuse_window *window, const uint64_t *lines, uint32_t *distances,
                       size_t count)
{
    uint64_t end = window->time + count, bits = end < window->length ? end : window->length;
    if (!table_reserve(window->last_times.budget, &window->is_last, bits / 64 + 1))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t *last_time = address_map_get(&window->last_times, lines[i]);
        if (!last_time)
            return false;
        if (!touch(window, last_time))
            distances[i] = REUSE_COLD;
    }
    return true;
}
