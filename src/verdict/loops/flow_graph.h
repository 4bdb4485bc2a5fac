/* The control flow that ran within each function, after the filters. A call is an edge to the place
 * where it returns. docs/hot-loops.md gives the rules. */
#pragma once

#include "tally/tally.h"

/* Consecutive instructions of one of the profile's blocks. */
struct flow_piece {
    int32_t node, block;
    uint32_t first, count; /* counted from 0 in the block */
    uint32_t offset, size; /* in the block's bytes */
};

/* A basic block. The blocks of merged runs can overlap, so it may be a piece of several. */
struct flow_node {
    int32_t function;
    uint32_t piece; /* the one that ran most */
    uint64_t address;
    uint64_t executions;
    uint64_t calls;        /* arrivals that were calls of its function */
    uint64_t landings;     /* other jumps from other functions, as by longjmp or an exception */
    uint64_t callee_calls; /* that it makes to `callee` */
    int32_t callee;        /* the function that it calls most, or PROFILE_NONE */
    enum isa_flow flow;    /* of its last instruction */
};

struct flow_edge {
    int32_t source, target;
    uint64_t count;
    bool is_jump; /* rather than falling through, or coming back from a call */
};

struct flow_graph {
    const struct tally *tally;
    ARRAY(struct flow_node) nodes;   /* by function and address */
    ARRAY(struct flow_piece) pieces; /* by block and position */
    ARRAY(struct flow_edge) edges;   /* by source, then by falling count */
    size_t *edge_starts;             /* each node's first edge, and then the number of them all */
    size_t *piece_starts;            /* the same for each block's pieces */
};

/* `graph` starts as all zeros, and must be freed even after a failure. */
int flow_graph_make(struct flow_graph *graph, const struct tally *tally, struct error *error);
void flow_graph_free(struct flow_graph *graph);

/* The node that holds the address, or PROFILE_NONE. */
int32_t flow_graph_find(const struct flow_graph *graph, int32_t function, uint64_t address);

#define EACH_FLOW_EDGE(edge, graph, node)                                                          \
    for (const struct flow_edge *(edge) = flow_edges_from(graph, node);                            \
         (edge) != flow_edges_from(graph, (node) + 1); (edge)++)

static inline const struct flow_edge *flow_edges_from(const struct flow_graph *graph, size_t node)
{
    return graph->edges.items ? graph->edges.items + graph->edge_starts[node] : NULL;
}

static inline const struct flow_piece *flow_piece_of(const struct flow_graph *graph, int32_t node)
{
    return &graph->pieces.items[graph->nodes.items[node].piece];
}

/* The piece's first instruction, as the tally numbers them. */
static inline size_t flow_first_instruction(const struct flow_graph *graph,
                                            const struct flow_piece *piece)
{
    return graph->tally->code.block_starts[piece->block] + piece->first;
}

static inline bool flow_is_call(enum isa_flow flow)
{
    return flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL;
}
