/* Parts touches into near and far ones, by the stamps of their lines' previous touches. */
#pragma once

#include "analysis/reuse/stack.h"

struct division {
    const uint32_t *previous, *sites;
    size_t count;
    uint32_t first_stamp; /* that the touches take */
    uint32_t near_start;  /* the least previous stamp of a near touch */
};

/* Where a previous stamp is, in a bitmap that begins at `near_start`. */
struct near_touch {
    uint8_t bit, word_offset; /* the second is in bytes */
    uint16_t between;         /* the stamps after it and before the touch's own */
} __attribute__((may_alias));

/* Adds to the lists. In place of a distance, a far touch gets its previous stamp, and a near one a
 * struct near_touch. */
void reuse_divide(const struct division *division, struct reuses *reuses, bool is_tuned);
