/* An exception or a longjmp leaves a call that does not come back, and lands elsewhere in the
 * caller. Without an edge between the two, a loop whose every round throws would be no cycle.
 *
 * The profile does not say which call it was. It must be one that can be reached without the
 * landing; of those, the one whose missing returns come closest to the landings is taken. A longjmp
 * lands where setjmp returns, and an edge to there would make a loop of every setjmp. So it goes to
 * the other side of the test that follows. */
#include "verdict/loops/private.h"

/* These keep the work linear: the latest calls that are tried, the longest way from setjmp to a
 * call, and how many landings may each be reached only through another that lies later. */
enum { MOST_CANDIDATES = 256, MOST_STEPS = 1024, MOST_ROUNDS = 8 };

struct mark {
    bool is_reached, follows_setjmp;
    int32_t from;               /* the node that it was reached from, or PROFILE_NONE */
    uint64_t missing, landings; /* returns of its call, and arrivals, that have no edge yet */
};

struct connector {
    struct flow_graph *graph;
    struct mark *marks;
    ARRAY(int32_t) pending;
    ARRAY(int32_t) open_calls; /* reached, and with returns missing */
    ARRAY(struct flow_edge) added;
};

static bool mark_reached(struct connector *connector, int32_t node, int32_t from)
{
    if (connector->marks[node].is_reached)
        return true;
    connector->marks[node].is_reached = true;
    connector->marks[node].from = from;
    return array_push(&connector->pending, node);
}

static bool reach(struct connector *connector, int32_t start, int32_t from)
{
    const struct flow_graph *graph = connector->graph;
    bool has_room = mark_reached(connector, start, from);
    while (has_room && connector->pending.count) {
        int32_t node = connector->pending.items[--connector->pending.count];
        bool is_call = flow_is_call(graph->nodes.items[node].flow);
        uint64_t missing = is_call ? graph->nodes.items[node].executions : 0;
        EACH_FLOW_EDGE (edge, graph, node) {
            missing = less_or_zero(missing, edge->count);

            has_room = has_room && mark_reached(connector, edge->target, node);
        }
        connector->marks[node].missing = missing;
        has_room = has_room && (!missing || array_push(&connector->open_calls, node));
    }
    return has_room;
}

/* The successor of setjmp's test that does not lead to the call, or PROFILE_NONE. */
static int32_t find_handler(const struct connector *connector, int32_t test, int32_t call)
{
    const struct flow_edge *ways = flow_edges_from(connector->graph, test);
    if (flow_edges_from(connector->graph, test + 1) - ways != 2)
        return PROFILE_NONE;
    for (int steps = 0; call != PROFILE_NONE && steps < MOST_STEPS; steps++) {
        if (connector->marks[call].from == test)
            return ways[ways[0].target == call].target;
        call = connector->marks[call].from;
    }
    return PROFILE_NONE;
}

/* An edge with a count of 0 if no call fits. */
static struct flow_edge choose_edge(const struct connector *connector, int32_t landing)
{
    const struct mark *mark = &connector->marks[landing];
    struct flow_edge best = {0};
    uint64_t least_gap = UINT64_MAX;
    for (size_t i = less_or_zero(connector->open_calls.count, MOST_CANDIDATES);
         i < connector->open_calls.count; i++) {
        int32_t call = connector->open_calls.items[i];
        uint64_t missing = connector->marks[call].missing;
        uint64_t gap =
            less_or_zero(missing, mark->landings) + less_or_zero(mark->landings, missing);
        if (!missing || gap >= least_gap)
            continue;
        int32_t target = mark->follows_setjmp ? find_handler(connector, landing, call) : landing;
        if (target == PROFILE_NONE)
            continue;
        best = (struct flow_edge){call, target, smaller_of(missing, mark->landings), false};
        least_gap = gap;
    }
    return best;
}

/* What the landing leads to is reached only afterwards, so it cannot be taken for its source. */
static bool connect_landing(struct connector *connector, int32_t landing)
{
    struct mark *mark = &connector->marks[landing];
    int32_t source = PROFILE_NONE;
    for (struct flow_edge edge; mark->landings && (edge = choose_edge(connector, landing)).count;) {
        if (!array_push(&connector->added, edge))
            return false;
        source = edge.source;
        connector->marks[source].missing -= edge.count;
        mark->landings -= edge.count;
    }
    if (source == PROFILE_NONE)
        return true;
    mark->landings = 0;
    return reach(connector, landing, source);
}

static bool connect_function(struct connector *connector, int32_t first, int32_t end)
{
    const struct flow_node *nodes = connector->graph->nodes.items;
    bool has_room = true;
    connector->open_calls.count = 0;
    for (int32_t node = first; node < end; node++) {
        EACH_FLOW_EDGE (edge, connector->graph, node)
            connector->marks[edge->target].follows_setjmp |= flow_is_call(nodes[node].flow);
        connector->marks[node].landings = nodes[node].landings;
        has_room = has_room && (!nodes[node].calls || reach(connector, node, PROFILE_NONE));
    }
    for (int round = 0; round < MOST_ROUNDS; round++)
        for (int32_t node = first; node < end; node++)
            has_room = has_room && connect_landing(connector, node);
    return has_room;
}

bool flow_landings_connect(struct flow_graph *graph)
{
    struct connector connector = {graph,
                                  .marks = calloc(graph->nodes.count + 1, sizeof(struct mark))};
    const struct flow_node *nodes = graph->nodes.items;
    int32_t count = (int32_t)graph->nodes.count;
    bool has_room = connector.marks;
    for (int32_t first = 0, end; has_room && first < count; first = end) {
        bool has_landings = false;
        for (end = first; end < count && nodes[end].function == nodes[first].function; end++)
            has_landings |= nodes[end].landings > 0;
        has_room = !has_landings || connect_function(&connector, first, end);
    }
    ARRAY_EACH (edge, &connector.added)
        has_room = has_room && array_push(&graph->edges, *edge);
    has_room = has_room && (!connector.added.count || flow_edges_settle(graph));
    free(connector.marks);
    array_free(&connector.pending);
    array_free(&connector.open_calls);
    array_free(&connector.added);
    return has_room;
}
