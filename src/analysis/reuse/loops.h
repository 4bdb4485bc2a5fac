/* Takes loops a line at a time, by plans that are learnt from forms that come often. */
#pragma once

#include "analysis/reuse/batch.h"

/* The number of iterations that most of a loop's recent runs had. */
struct loop_habit {
    uint32_t iterations, strength;
};

/* All zeros, but for the budget, is empty. */
struct reuse_loops {
    struct budget *budget;
    struct plan_slot *slots;
    size_t plan_bytes;
    struct loop_habit habits[256]; /* by the site of the first lane */
};

void reuse_loops_free(struct reuse_loops *loops);
/* The batch must be empty, and is afterwards. False if memory ran out. */
bool reuse_loops_take(struct reuse_loops *loops, struct reuse_batch *batch,
                      const struct trace_loop *loop);
