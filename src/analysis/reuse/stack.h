/* One thread's lines in the order of their last touches: it turns touches into reuse distances. */
#pragma once

#include "analysis/budget.h"
#include "analysis/reuse/tuning.h"

enum { REUSE_BATCH = 4096, REUSE_GROUP = 1024, REUSE_NEAR = 2 * REUSE_GROUP };
#define REUSE_COLD UINT32_MAX /* the distance of a line's first touch */

/* At most REUSE_BATCH touches, in order. */
struct touches {
    size_t count;
    const uint64_t *lines; /* can be read up to the next multiple of 64 */
    const uint32_t *sites;
    /* NULL, or for each touch how many places later it counts as having happened, from the end of
     * its run on. A run is of different lines, and its shifts only reorder it. So the first touches
     * of some lines can stand for their last touches too. */
    const int16_t *shifts;
};

/* The lists can be read and written a vector past their ends. */
struct reuse_list {
    _Alignas(64) uint32_t distances[REUSE_BATCH + 16];
    uint32_t sites[REUSE_BATCH + 16];
    size_t count;
};

/* Each touch is in one of the lists. The near ones all have distances below REUSE_NEAR. */
struct reuses {
    struct reuse_list near, far;
};

struct reuse_stack;

/* NULL if memory ran out. */
struct reuse_stack *reuse_stack_create(struct budget *budget, bool is_tuned);
/* Accepts NULL. */
void reuse_stack_destroy(struct reuse_stack *stack);
size_t reuse_stack_lines(const struct reuse_stack *stack);
/* False if memory ran out, or past 2^31 lines. The stack can then only be destroyed. */
bool reuse_stack_touch(struct reuse_stack *stack, const struct touches *touches,
                       struct reuses *reuses);
