/* A short cut for the commonest reuses: those of a line that one of the last few touches had. */
#pragma once

#include "analysis/reuse/divide.h"

/* The other touches, in order. */
struct not_recent {
    size_t count;
    uint32_t previous[REUSE_GROUP + 8], sites[REUSE_GROUP + 8];
    /* A bit for each of the stamps from `first_stamp` on that a recent reuse has killed. */
    uint32_t killed[REUSE_GROUP / 32];
};

/* Adds the recent reuses among at most REUSE_GROUP touches to the list, with their distances.
 * Exists only with REUSE_HAS_TUNING. */
void reuse_take_recent(const struct division *touches, struct reuse_list *list,
                       struct not_recent *rest);
