/* Parts touches into near and far ones, by the stamps of their lines' previous touches. */
#pragma once

#include "analysis/reuse/stack.h"

struct division {
    const uint32_t *previous, *sites;
    size_t count;
    uint32_t first_stamp; /* that the touches take */
    uint32_t near_start;  /* the least previous stamp of a near touch */
};

/* Adds to the lists. In place of a distance, a far touch gets its previous stamp. A near one gets
 * that stamp's offset from `near_start`, and in the upper half the number of stamps in between. */
void reuse_divide(const struct division *division, struct reuses *reuses, bool is_tuned);
