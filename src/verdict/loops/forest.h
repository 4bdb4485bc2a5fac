/* The loops of a profile, with their counts. docs/hot-loops.md defines them. */
#pragma once

#include "verdict/loops/flow_graph.h"
#include "verdict/loops/nesting.h"

/* A loop without its inner loops, or what a function has outside all loops. Every node of the graph
 * belongs to one body, so their counts add up to those of the blocks. */
struct loop_body {
    int32_t function;
    int32_t header;   /* a node; outside loops, the function's first */
    int32_t parent;   /* an earlier body, or NO_LOOP */
    int32_t shortcut; /* its parent, or a loop further out */
    int32_t location; /* the profile's, of the back branch; or PROFILE_NONE */
    uint32_t depth;   /* 1 for an outermost loop, 0 outside loops */
    uint32_t end;     /* its inner loops, and theirs, are the bodies after it and before this one */
    bool is_irreducible; /* it was entered at more than one place */
    bool is_dispatch;    /* a threaded interpreter, whose iterations are its indirect jumps */
    uint64_t entries, iterations; /* outside loops, 0 and the function's calls */
    uint64_t instructions;

    uint64_t calls, callee_calls; /* that it makes: all, and those to `callee` */
    int32_t callee;               /* the function that its busiest call goes to, or PROFILE_NONE */
    uint64_t minority_branches;   /* as in verdict/judge/judge.h */

    size_t first_node, node_count;   /* in the forest's `nodes` */
    size_t first_piece, piece_count; /* in its `pieces` */
};

struct loop_forest {
    struct flow_graph graph;
    ARRAY(struct loop_body) bodies; /* the loops, each followed by those in it; then the others */
    size_t loop_count;
    int32_t *body_of_node;
    int32_t *nodes, *pieces; /* the graph's, by body */
};

/* `forest` starts as all zeros, and must be freed even after a failure. */
int loop_forest_make(struct loop_forest *forest, const struct tally *tally, struct error *error);
void loop_forest_free(struct loop_forest *forest);

/* Sets `counters` to the body's own. */
void loop_body_counters(const struct loop_forest *forest, const struct loop_body *body,
                        struct counters *counters);

static inline const struct flow_piece *loop_body_piece(const struct loop_forest *forest,
                                                       const struct loop_body *body, size_t index)
{
    return &forest->graph.pieces.items[forest->pieces[body->first_piece + index]];
}

/* Whether the node is in the loop, or in one of its inner loops. */
static inline bool loop_holds(const struct loop_forest *forest, int32_t loop, int32_t node)
{
    int32_t body = forest->body_of_node[node];
    return body >= loop && (uint32_t)body < forest->bodies.items[loop].end;
}
