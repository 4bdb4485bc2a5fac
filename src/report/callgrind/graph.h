/* The call graph that the callgrind format holds: what each line costs, and each call from it. */
#pragma once

#include "profile/tables_cache.h"
#include "report/content.h"

/* The main counters, and then the misses of each level of the cache. */
enum { CALLGRIND_MISSES = MAIN_COUNTERS, CALLGRIND_EVENTS = CALLGRIND_MISSES + CACHE_MOST_LEVELS };

/* Nodes are the profile's functions, and then these. */
enum callgrind_stand_in { CALLGRIND_UNKNOWN, CALLGRIND_UNKNOWN_CALLERS, CALLGRIND_STAND_INS };

struct callgrind_cost {
    uint64_t of[CALLGRIND_EVENTS];
};

struct callgrind_key {
    int32_t node, file, line;
    int32_t callee; /* PROFILE_NONE for the line's own cost */
};

struct callgrind_entry {
    struct callgrind_key key;
    uint64_t calls;
    struct callgrind_cost cost; /* of a call: inclusive */
};

struct callgrind_graph {
    const struct content *content;
    size_t node_count;
    unsigned cache_levels;
    bool is_measured;    /* the main counters' inclusive costs are from --call-paths */
    uint64_t *unclaimed; /* for each node: its calls that no entry has yet */
    ARRAY(struct callgrind_entry) entries;
    struct intern keys; /* numbered as `entries`, until those are sorted */
};

/* Leaves the entries sorted by their keys. `graph` must be freed even after a failure. False if
 * memory ran out, here and below. */
bool callgrind_graph_make(struct callgrind_graph *graph, const struct content *content);
void callgrind_graph_free(struct callgrind_graph *graph);

/* The rest is for the files of this folder. */

/* Adds `count` calls from the place `from`. */
bool callgrind_add_call(struct callgrind_graph *graph, struct callgrind_key from, int32_t callee,
                        uint64_t count);
/* The key of a node's first line. */
struct callgrind_key callgrind_start_of(const struct callgrind_graph *graph, int32_t node);
/* These fill in the calls' costs, and `inclusive` for each node. */
bool callgrind_estimate(struct callgrind_graph *graph, struct callgrind_cost *inclusive);
bool callgrind_measure(struct callgrind_graph *graph, struct callgrind_cost *inclusive);
/* Whether --call-paths saw just what the report counts. If so, callgrind_measure() may follow. */
bool callgrind_has_paths(const struct content *content);
/* Adds the callers and callees that only the paths know, such as a signal handler. */
bool callgrind_add_path_calls(struct callgrind_graph *graph);

/* A cost that is handed out to calls in proportion to their counts. */
struct callgrind_pool {
    struct callgrind_cost cost;
    uint64_t calls, calls_served;
};

/* Sets the first `events` of the call's cost. The shares add up to the pool's cost exactly. */
void callgrind_share(struct callgrind_pool *pool, struct callgrind_entry *call, int events);

static inline void callgrind_add(struct callgrind_cost *sum, const struct callgrind_cost *added)
{
    for (int event = 0; event < CALLGRIND_EVENTS; event++)
        sum->of[event] += added->of[event];
}

static inline int32_t callgrind_stand_in(const struct callgrind_graph *graph,
                                         enum callgrind_stand_in which)
{
    return (int32_t)(graph->node_count - CALLGRIND_STAND_INS + which);
}
