/* From the nesting of a flow graph to bodies, and which nodes and pieces each has. */
#include "verdict/loops/private.h"

#include <string.h>

/* By node, as nesting_find() gives them. */
struct headers {
    int32_t *innermost, *outer;
    bool *dispatches;
};

/* The search starts at the functions' entries; failing that, where control came from elsewhere, as
 * at the start of a region. `roots` has room for each node thrice. */
static bool list_roots(const struct flow_graph *graph, int32_t *roots)
{
    const struct flow_node *nodes = graph->nodes.items;
    int32_t count = (int32_t)graph->nodes.count;
    uint64_t *arrivals = calloc(graph->nodes.count + 1, sizeof *arrivals);
    if (!arrivals)
        return false;
    ARRAY_EACH (edge, &graph->edges)
        arrivals[edge->target] += edge->count;
    for (int32_t node = 0; node < count; node++)
        if (nodes[node].calls)
            *roots++ = node;
    for (int32_t node = 0; node < count; node++)
        if (nodes[node].executions > arrivals[node] + nodes[node].landings)
            *roots++ = node;
    for (int32_t node = 0; node < count; node++)
        *roots++ = node;
    free(arrivals);
    return true;
}

static bool find_headers(const struct flow_graph *graph, const struct headers *headers)
{
    int32_t *targets = calloc(graph->edges.count + 1, sizeof *targets);
    int32_t *roots = calloc(3 * graph->nodes.count + 1, sizeof *roots);
    for (size_t i = 0; targets && i < graph->edges.count; i++)
        targets[i] = graph->edges.items[i].target;
    struct digraph digraph = {graph->nodes.count, graph->edge_starts, targets, roots};
    bool found = targets && roots && list_roots(graph, roots) &&
                 nesting_find(&digraph, headers->innermost, headers->outer);
    free(targets);
    free(roots);
    return found;
}

/* A skew-binary jump pointer: with it, any loop around this one is found in logarithmic time. */
static int32_t choose_shortcut(const struct loop_body *bodies, int32_t parent)
{
    int32_t near = parent == NO_LOOP ? NO_LOOP : bodies[parent].shortcut;
    int32_t far = near == NO_LOOP ? NO_LOOP : bodies[near].shortcut;
    bool is_even = far != NO_LOOP && bodies[parent].depth - bodies[near].depth ==
                                         bodies[near].depth - bodies[far].depth;
    return is_even ? far : parent;
}

static bool add_loop(struct loop_forest *forest, const struct headers *headers, int32_t header)
{
    const struct loop_body *bodies = forest->bodies.items;
    int32_t outer = headers->outer[header];
    int32_t parent = outer == NO_LOOP ? NO_LOOP : forest->body_of_node[outer];
    struct loop_body body = {.function = forest->graph.nodes.items[header].function,
                             .header = header,
                             .parent = parent,
                             .shortcut = choose_shortcut(bodies, parent),
                             .depth = parent == NO_LOOP ? 1 : bodies[parent].depth + 1,
                             .is_dispatch = headers->dispatches[header]};
    forest->body_of_node[header] = (int32_t)forest->bodies.count;
    return array_push(&forest->bodies, body);
}

struct family {
    int32_t child, sibling; /* the first and the next, by address */
};

static bool add_nest(struct loop_forest *forest, const struct headers *headers,
                     const struct family *families, int32_t root)
{
    for (int32_t header = root; add_loop(forest, headers, header);) {
        int32_t next = families[header].child;
        for (; next == NO_LOOP; header = headers->outer[header]) {
            forest->bodies.items[forest->body_of_node[header]].end = forest->bodies.count;
            if (header == root)
                return true;
            next = families[header].sibling;
        }
        header = next;
    }
    return false;
}

static bool add_loops(struct loop_forest *forest, const struct headers *headers)
{
    int32_t count = (int32_t)forest->graph.nodes.count;
    struct family *families = calloc((size_t)count + 1, sizeof *families);
    if (!families)
        return false;
    for (int32_t node = 0; node < count; node++)
        families[node] = (struct family){NO_LOOP, NO_LOOP};
    for (int32_t node = count - 1; node >= 0; node--) {
        if (headers->innermost[node] == node && headers->outer[node] != NO_LOOP) {
            families[node].sibling = families[headers->outer[node]].child;
            families[headers->outer[node]].child = node;
        }
    }
    bool added = true;
    for (int32_t node = 0; added && node < count; node++)
        if (headers->innermost[node] == node && headers->outer[node] == NO_LOOP)
            added = add_nest(forest, headers, families, node);
    free(families);
    return added;
}

static bool add_bodies(struct loop_forest *forest, const struct headers *headers)
{
    forest->bodies.count = 0;
    if (!add_loops(forest, headers))
        return false;
    forest->loop_count = forest->bodies.count;
    int32_t last_function = PROFILE_NONE;
    for (int32_t node = 0; (size_t)node < forest->graph.nodes.count; node++) {
        int32_t header = headers->innermost[node];
        int32_t function = forest->graph.nodes.items[node].function;
        struct loop_body outside = {function, node, .parent = NO_LOOP, .shortcut = NO_LOOP,
                                    .end = forest->bodies.count + 1};
        if (header == NO_LOOP && function != last_function && !array_push(&forest->bodies, outside))
            return false;
        last_function = header == NO_LOOP ? function : last_function;
        forest->body_of_node[node] =
            header == NO_LOOP ? (int32_t)forest->bodies.count - 1 : forest->body_of_node[header];
    }
    return true;
}

/* Gives the nodes of each handler to the loop around it. `heirs` is room for a header a loop. */
static void dissolve(const struct loop_forest *forest, const bool *is_handler, int32_t *heirs,
                     const struct headers *headers)
{
    for (size_t loop = 0; loop < forest->loop_count; loop++) {
        const struct loop_body *body = &forest->bodies.items[loop];
        headers->outer[body->header] = body->parent == NO_LOOP ? NO_LOOP : heirs[body->parent];
        heirs[loop] = is_handler[loop] ? heirs[body->parent] : body->header;
        headers->dispatches[heirs[loop]] |= is_handler[loop];
    }
    for (size_t node = 0; node < forest->graph.nodes.count; node++)
        if (headers->innermost[node] != NO_LOOP)
            headers->innermost[node] = heirs[forest->body_of_node[node]];
}

/* LLVM IR has a single block for all computed jumps of a function, and so no such handlers. */
static bool dissolve_handlers(struct loop_forest *forest, const struct headers *headers)
{
    if (profile_is_ir(forest->graph.tally->profile))
        return true;
    bool *is_handler = calloc(forest->loop_count + 1, sizeof *is_handler);
    int32_t *heirs = calloc(forest->loop_count + 1, sizeof *heirs);
    bool has_room = is_handler && heirs && loop_forest_find_handlers(forest, is_handler);
    if (has_room && memchr(is_handler, true, forest->loop_count)) {
        dissolve(forest, is_handler, heirs, headers);
        has_room = add_bodies(forest, headers);
    }
    free(is_handler);
    free(heirs);
    return has_room;
}

static void list_members(struct loop_forest *forest)
{
    const struct flow_graph *graph = &forest->graph;
    struct loop_body *bodies = forest->bodies.items;
    for (size_t node = 0; node < graph->nodes.count; node++)
        bodies[forest->body_of_node[node]].node_count++;
    ARRAY_EACH (piece, &graph->pieces)
        bodies[forest->body_of_node[piece->node]].piece_count++;
    size_t nodes = 0, pieces = 0;
    ARRAY_EACH (body, &forest->bodies) {
        body->first_node = nodes += body->node_count;
        body->first_piece = pieces += body->piece_count;
    }
    while (nodes--)
        forest->nodes[--bodies[forest->body_of_node[nodes]].first_node] = (int32_t)nodes;
    while (pieces--) {
        int32_t body = forest->body_of_node[graph->pieces.items[pieces].node];
        forest->pieces[--bodies[body].first_piece] = (int32_t)pieces;
    }
}

int loop_forest_make(struct loop_forest *forest, const struct tally *tally, struct error *error)
{
    if (flow_graph_make(&forest->graph, tally, error))
        return -1;
    size_t room = forest->graph.nodes.count + 1;
    struct headers headers = {calloc(room, sizeof(int32_t)), calloc(room, sizeof(int32_t)),
                              calloc(room, sizeof(bool))};
    forest->body_of_node = calloc(room, sizeof(int32_t));
    forest->nodes = calloc(room, sizeof(int32_t));
    forest->pieces = calloc(forest->graph.pieces.count + 1, sizeof(int32_t));
    bool made = headers.innermost && headers.outer && headers.dispatches && forest->body_of_node &&
                forest->nodes && forest->pieces && find_headers(&forest->graph, &headers) &&
                add_bodies(forest, &headers) && dissolve_handlers(forest, &headers);
    free(headers.innermost);
    free(headers.outer);
    free(headers.dispatches);
    if (made)
        list_members(forest);
    return made && loop_forest_count(forest) ? 0 : error_no_memory(error);
}

void loop_forest_free(struct loop_forest *forest)
{
    flow_graph_free(&forest->graph);
    array_free(&forest->bodies);
    free(forest->body_of_node);
    free(forest->nodes);
    free(forest->pieces);
}

int32_t loop_outermost_without(const struct loop_forest *forest, int32_t loop, int32_t node)
{
    if (loop_holds(forest, loop, node))
        return NO_LOOP;
    for (;;) {
        const struct loop_body *body = &forest->bodies.items[loop];
        if (body->parent == NO_LOOP || loop_holds(forest, body->parent, node))
            return loop;
        loop = loop_holds(forest, body->shortcut, node) ? body->parent : body->shortcut;
    }
}

int32_t loop_around_edge(const struct loop_forest *forest, const struct flow_edge *edge)
{
    int32_t body = forest->body_of_node[edge->source];
    if ((size_t)body >= forest->loop_count)
        return NO_LOOP;
    int32_t left = loop_outermost_without(forest, body, edge->target);
    return left == NO_LOOP ? body : forest->bodies.items[left].parent;
}
