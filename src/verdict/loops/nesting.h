/* The loops of a directed graph, and how they nest.
 *
 * A loop is a strongly connected set of nodes with at least one edge. Its header is the node that a
 * depth-first search reaches first. Its inner loops are the loops of what is left without the
 * header. If every loop has one entry, these are the natural loops, whatever the search's order. */
#pragma once

#include <stdint.h>

#include "base/array.h"

enum { NO_LOOP = -1 };

/* The edges of node n are those from starts[n] up to starts[n + 1]. The search takes them in that
 * order, and starts from each of `roots` in turn, which must list every node. */
struct digraph {
    size_t node_count;
    const size_t *starts;
    const int32_t *targets, *roots;
};

/* Both arrays are by node. `innermost` gets the header of the smallest loop that holds the node,
 * which for a header is itself. `outer` gets, for a header, that of the loop around its own. Either
 * may be NO_LOOP. False if memory ran out. */
bool nesting_find(const struct digraph *graph, int32_t *innermost, int32_t *outer);
