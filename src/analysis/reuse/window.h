/* --reuse-window N: while more than N lines are remembered, those that have been idle for more than
 * N touches are forgotten, and their next touches are cold.
 *
 * What is forgotten is always the bottom of the stack, so no other distance changes, and the stack
 * need not know. This keeps only the time of each line's last touch, and a bit for each of the last
 * N touches that is still its line's last. */
#pragma once

#include "analysis/address_map.h"

struct reuse_window {
    uint64_t length;             /* N; 0 for no window */
    uint64_t time;               /* of the last touch, from 1 */
    uint64_t horizon;            /* lines that were last touched before this are forgotten */
    uint64_t remembered, recent; /* lines; and those of them that the last N touches have */
    struct address_map last_times;
    TABLE(uint64_t) is_last; /* bits, by time modulo N */
};

/* `window` must be all zeros. */
void reuse_window_init(struct reuse_window *window, struct budget *budget, uint64_t length);
void reuse_window_free(struct reuse_window *window);

/* Makes the distances of forgotten lines REUSE_COLD. False if memory ran out. */
bool reuse_window_take(struct reuse_window *window, const uint64_t *lines, uint32_t *distances,
                       size_t count);
