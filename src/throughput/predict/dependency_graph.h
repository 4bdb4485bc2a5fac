/*
 * The dependencies among the steps of a kernel's instructions. An edge of distance 0 runs from a
 * lower node to a higher one. Times are whole ticks, so that comparisons of ratios are exact.
 */
#pragma once

#include "throughput/predict/scratch.h"

#include <stdint.h>

enum { TICKS_PER_CYCLE = 100 };
#define GRAPH_NONE UINT32_MAX

struct graph_edge {
    uint32_t from, to;
    uint32_t distance; /* in iterations */
    int32_t ticks;     /* from the end of `from` to the end of `to` */
    uint8_t via;       /* a register, KERNEL_MEMORY, or none inside an instruction */
    bool critical, carried;
};

struct graph_node {
    uint32_t instruction;
    int32_t ticks;                 /* that it takes if it waits for nothing */
    uint32_t first_edge, end_edge; /* of those that lead to it */

    /* Left by graph_critical_path: when it ends, and the edge that it waited for last. */
    int64_t finish;
    uint32_t critical_edge;

    /* Private. */
    int64_t height;
    uint32_t parent_edge, visit, low, cursor, caller, below, component, next_member;
};

struct graph_cycle {
    int64_t ticks, distance;
    uint32_t first, length; /* in `cycle_edges`, where each edge comes before the one feeding it */
};

/* All zeros is an empty graph. */
struct dependency_graph {
    ARRAY(struct graph_node) nodes;
    ARRAY(struct graph_edge) edges; /* ordered by `to` */
    ARRAY(struct graph_cycle) cycles;
    ARRAY(uint32_t) cycle_edges;
    uint32_t critical_end; /* the last node of the critical path */
};

void dependency_graph_free(struct dependency_graph *graph);

/* The ticks of the longest path inside one iteration. */
int64_t dependency_graph_critical_path(struct dependency_graph *graph);

/*
 * Finds in each strongly connected component the cycle with the most ticks per iteration, if it
 * has any, and sorts these with the slowest first. False when memory runs out.
 */
bool dependency_graph_find_cycles(struct dependency_graph *graph);
