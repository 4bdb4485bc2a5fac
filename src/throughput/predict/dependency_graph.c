/*
 * A loop cannot run faster than any cycle of its dependencies: the cycle's latency over the
 * iterations that it spans. The slowest cycle is found without listing them all.
 *
 * Given the best ratio r so far, weigh each edge as its latency less r times its distance. A slower
 * cycle is then one of positive weight, and Bellman and Ford's search for longest paths either
 * settles, which proves that there is none, or closes one among its parent links, which gives the
 * next r. A sweep in program order follows all edges inside an iteration, so a search needs only as
 * many sweeps as a path has edges between iterations. The ratio rises each time, and it is a
 * quotient of two sums of bounded whole numbers, so the time is polynomial. A few sweeps are usual.
 */
#include "throughput/predict/dependency_graph.h"

void dependency_graph_free(struct dependency_graph *graph)
{
    array_free(&graph->nodes);
    array_free(&graph->edges);
    array_free(&graph->cycles);
    array_free(&graph->cycle_edges);
}

int64_t dependency_graph_critical_path(struct dependency_graph *graph)
{
    struct graph_node *nodes = graph->nodes.items;
    int64_t longest = 0;
    graph->critical_end = GRAPH_NONE;
    for (uint32_t n = 0; n < graph->nodes.count; n++) {
        struct graph_node *node = &nodes[n];
        node->finish = node->ticks;
        node->critical_edge = GRAPH_NONE;
        for (uint32_t e = node->first_edge; e < node->end_edge; e++) {
            const struct graph_edge *edge = &graph->edges.items[e];
            if (edge->distance == 0 && nodes[edge->from].finish + edge->ticks > node->finish) {
                node->finish = nodes[edge->from].finish + edge->ticks;
                node->critical_edge = e;
            }
        }
        if (node->finish > longest) {
            longest = node->finish;
            graph->critical_end = n;
        }
    }
    return longest;
}

/* Tarjan's search for components, with its two stacks linked through the nodes. */
struct component_search {
    struct graph_node *nodes;
    uint32_t visits, top;
};

static uint32_t enter(struct component_search *search, uint32_t n, uint32_t caller)
{
    struct graph_node *node = &search->nodes[n];
    node->visit = node->low = ++search->visits;
    node->cursor = node->first_edge;
    node->caller = caller;
    node->below = search->top;
    return search->top = n;
}

static uint32_t leave(struct component_search *search, uint32_t n)
{
    struct graph_node *nodes = search->nodes, *node = &nodes[n];
    if (node->low == node->visit)
        for (; node->component == GRAPH_NONE; search->top = nodes[search->top].below)
            nodes[search->top].component = n;
    else if (node->low < nodes[node->caller].low)
        nodes[node->caller].low = node->low;
    return node->caller;
}

static void label_components(struct dependency_graph *graph)
{
    struct component_search search = {graph->nodes.items, 0, GRAPH_NONE};
    ARRAY_EACH (node, &graph->nodes) {
        node->visit = 0;
        node->component = GRAPH_NONE;
    }
    for (uint32_t root = 0; root < graph->nodes.count; root++) {
        uint32_t n = search.nodes[root].visit ? GRAPH_NONE : enter(&search, root, GRAPH_NONE);
        while (n != GRAPH_NONE) {
            struct graph_node *node = &search.nodes[n];
            if (node->cursor == node->end_edge) {
                n = leave(&search, n);
                continue;
            }
            uint32_t from = graph->edges.items[node->cursor++].from;
            const struct graph_node *other = &search.nodes[from];
            if (!other->visit)
                n = enter(&search, from, n);
            else if (other->component == GRAPH_NONE && other->visit < node->low)
                node->low = other->visit;
        }
    }
}

/* Links each component's members in program order, from the `cursor` of the node that names it. */
static void list_members(struct dependency_graph *graph)
{
    struct graph_node *nodes = graph->nodes.items;
    ARRAY_EACH (node, &graph->nodes)
        node->cursor = GRAPH_NONE;
    for (uint32_t n = graph->nodes.count; n--;) {
        nodes[n].next_member = nodes[nodes[n].component].cursor;
        nodes[nodes[n].component].cursor = n;
    }
}

#define EACH_MEMBER(n, nodes, first)                                                               \
    for (uint32_t n = (first); (n) != GRAPH_NONE; (n) = (nodes)[n].next_member)

/* True if some path grew. */
static bool sweep(struct dependency_graph *graph, uint32_t first, const struct graph_cycle *best)
{
    struct graph_node *nodes = graph->nodes.items;
    bool grew = false;
    EACH_MEMBER (n, nodes, first) {
        struct graph_node *node = &nodes[n];
        node->visit = GRAPH_NONE;
        for (uint32_t e = node->first_edge; e < node->end_edge; e++) {
            const struct graph_edge *edge = &graph->edges.items[e];
            if (nodes[edge->from].component != node->component)
                continue;
            int64_t height = nodes[edge->from].height + edge->ticks * best->distance -
                             best->ticks * edge->distance;
            if (height > node->height) {
                node->height = height;
                node->parent_edge = e;
                grew = true;
            }
        }
    }
    return grew;
}

/* A node on a cycle of parent links, or GRAPH_NONE. */
static uint32_t find_closed_path(struct dependency_graph *graph, uint32_t first)
{
    struct graph_node *nodes = graph->nodes.items;
    EACH_MEMBER (start, nodes, first) {
        uint32_t n = start;
        while (nodes[n].visit == GRAPH_NONE && nodes[n].parent_edge != GRAPH_NONE) {
            nodes[n].visit = start;
            n = graph->edges.items[nodes[n].parent_edge].from;
        }
        if (nodes[n].visit == start)
            return n;
    }
    return GRAPH_NONE;
}

/* A node on a cycle that is slower than `best`, or GRAPH_NONE. */
static uint32_t find_slower(struct dependency_graph *graph, uint32_t first,
                            const struct graph_cycle *best)
{
    struct graph_node *nodes = graph->nodes.items;
    EACH_MEMBER (n, nodes, first) {
        nodes[n].height = 0;
        nodes[n].parent_edge = GRAPH_NONE;
    }
    uint32_t found = GRAPH_NONE;
    while (found == GRAPH_NONE && sweep(graph, first, best))
        found = find_closed_path(graph, first);
    return found;
}

static bool record(struct dependency_graph *graph, uint32_t start, struct graph_cycle *cycle)
{
    *cycle = (struct graph_cycle){.first = cycle->first};
    graph->cycle_edges.count = cycle->first;
    uint32_t n = start;
    do {
        uint32_t e = graph->nodes.items[n].parent_edge;
        if (!array_push(&graph->cycle_edges, e))
            return false;
        cycle->ticks += graph->edges.items[e].ticks;
        cycle->distance += graph->edges.items[e].distance;
        cycle->length++;
        n = graph->edges.items[e].from;
    } while (n != start);
    return true;
}

static bool add_slowest_cycle(struct dependency_graph *graph, uint32_t first)
{
    struct graph_cycle best = {.distance = 1, .first = graph->cycle_edges.count};
    for (uint32_t n; (n = find_slower(graph, first, &best)) != GRAPH_NONE;)
        if (!record(graph, n, &best))
            return false;
    return !best.length || array_push(&graph->cycles, best);
}

static int slowest_first(const void *left, const void *right)
{
    const struct graph_cycle *a = left, *b = right;
    int order = COMPARE(b->ticks * a->distance, a->ticks * b->distance);
    return order ? order : COMPARE(a->first, b->first);
}

bool dependency_graph_find_cycles(struct dependency_graph *graph)
{
    graph->cycles.count = graph->cycle_edges.count = 0;
    label_components(graph);
    list_members(graph);
    const struct graph_node *nodes = graph->nodes.items;
    for (uint32_t n = 0; n < graph->nodes.count; n++)
        if (nodes[nodes[n].component].cursor == n && !add_slowest_cycle(graph, n))
            return false;
    array_sort(&graph->cycles, slowest_first);
    return true;
}
