/* What the files of this folder share. Those that return bool give false if memory ran out. */
#pragma once

#include "base/intern.h"
#include "verdict/loops/forest.h"

/* flow_nodes.c: the nodes and pieces. */
bool flow_nodes_make(struct flow_graph *graph);

/* flow_parts.c: the functions that are parts of one routine. It starts as all zeros. */
struct flow_parts {
    int32_t *leaders; /* by function */
    struct intern entry_places;
    ARRAY(int32_t) entries;
};

bool flow_parts_begin(struct flow_parts *parts, const struct flow_graph *graph);
void flow_parts_free(struct flow_parts *parts);
/* The node with which a function starts there, or PROFILE_NONE. */
int32_t flow_parts_entry_at(const struct flow_parts *parts, int32_t module, uint64_t address);
void flow_parts_join(struct flow_parts *parts, int32_t function, int32_t other);
/* The same for all parts of a routine. */
int32_t flow_parts_routine(struct flow_parts *parts, int32_t function);

/* flow_graph.c: sorts the edges, joins equal ones and sets `edge_starts`. */
bool flow_edges_settle(struct flow_graph *graph);

/* flow_landings.c: adds the edges that exceptions and longjmp stand for. */
bool flow_landings_connect(struct flow_graph *graph);

/* forest_counts.c: all that follows from the bodies' places in the forest. */
bool loop_forest_count(struct loop_forest *forest);
/* Marks the loops that are only some handlers of a threaded interpreter. */
bool loop_forest_find_handlers(const struct loop_forest *forest, bool *is_handler);

/* The outermost of `loop` and the loops around it that lacks the node, or NO_LOOP if `loop` holds
 * it. `loop` may be any body. */
int32_t loop_outermost_without(const struct loop_forest *forest, int32_t loop, int32_t node);
/* The innermost loop that holds both ends of the edge, or NO_LOOP. */
int32_t loop_around_edge(const struct loop_forest *forest, const struct flow_edge *edge);

static inline uint64_t less_or_zero(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

static inline uint64_t smaller_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}
