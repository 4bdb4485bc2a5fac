/*
 * Finds innermost loops. A loop is a backward branch that can be reached from its own target
 * without leaving the rows between them, which tells it from a jump back to a shared exit. Its body
 * is the rows that lie on such a path, so padding and exit paths are left out, and so are the
 * blocks that a compiler thought unlikely and moved behind the loop.
 *
 * Branches are taken in the order of the file, so a loop is innermost unless it starts at or before
 * the latest start of the loops found so far. A path through an innermost loop only goes forward:
 * one sweep down finds what the target reaches, and one sweep up what reaches the branch.
 */
#include "throughput/input/listing.h"

#include <string.h>

static bool falls_through(const struct loop_row *row)
{
    return row->flow != FLOW_JUMP && row->flow != FLOW_INDIRECT_JUMP && row->flow != FLOW_RETURN;
}

/* The target of row `at` of the loop, counted likewise, if it is ahead and inside; otherwise 0. */
static uint32_t inner_target(const struct listing *listing, struct row_range loop, uint32_t at)
{
    uint32_t target = listing->targets.items[loop.first + at];
    return target > loop.first + at && target < loop.end ? target - loop.first : 0;
}

/* Sets `body` for what the first row reaches, and returns the last such row. */
static uint32_t sweep_down(const struct listing *listing, struct row_range loop, bool *body)
{
    uint32_t farthest = 0, last = loop.end - loop.first - 1;
    body[0] = true;
    for (uint32_t at = 0; at <= farthest && at < last; at++) {
        if (!body[at])
            continue;
        uint32_t next = falls_through(&listing->rows.items[loop.first + at]) ? at + 1 : 0;
        uint32_t target = inner_target(listing, loop, at);
        body[next] = body[target] = true;
        farthest = next > farthest ? next : farthest;
        farthest = target > farthest ? target : farthest;
    }
    return farthest;
}

static void sweep_up(const struct listing *listing, struct row_range loop, bool *body)
{
    for (uint32_t at = loop.end - loop.first - 1; at-- > 0;) {
        uint32_t target = inner_target(listing, loop, at);
        body[at] &= (falls_through(&listing->rows.items[loop.first + at]) && body[at + 1]) ||
                    (target && body[target]);
    }
}

static int choose_loops(struct listing *listing, struct row_range range, bool *body,
                        struct error *error)
{
    uint32_t earliest = range.first;
    for (uint32_t at = range.first; at < range.end; at++) {
        struct row_range loop = {listing->targets.items[at], at + 1};
        /* A branch to itself is what an unrelocated AArch64 branch looks like. */
        if (loop.first < earliest || loop.first >= at)
            continue;
        uint32_t farthest = sweep_down(listing, loop, body);
        if (loop.first + farthest == at) {
            sweep_up(listing, loop, body);
            if (!listing_add_region(listing, CHOSEN_LOOP, loop, body, error))
                return -1;
            earliest = loop.first + 1;
        }
        memset(body, 0, farthest + 1);
    }
    return 0;
}

int listing_choose_loops(struct listing *listing, struct row_range range, struct error *error)
{
    bool *body = calloc(range.end - range.first + 1, sizeof *body);
    int result = body ? choose_loops(listing, range, body, error) : error_no_memory(error);
    free(body);
    return result;
}
