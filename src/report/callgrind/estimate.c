/* Inclusive costs from the counts of calls alone.
 *
 * Every call of a function is taken to cost the same, so a function's inclusive cost is shared
 * among its callers by their counts. That needs callees before callers, which a depth-first walk
 * gives. A call to a function that the walk has not finished closes a cycle, and gets no cost. So
 * nothing is counted twice, and no function's inclusive cost is below its own. */
#include "report/callgrind/graph.h"

struct node {
    size_t first, next, end; /* of its entries; `next` is how far the walk has come */
    size_t finished;         /* its place in the order, from 1 */
    int32_t came_from;
    bool is_called, is_seen;
    struct callgrind_pool pool;
};

struct walk {
    struct callgrind_graph *graph;
    struct node *nodes;
    int32_t *order; /* callees first */
    size_t finished;
};

void callgrind_share(struct callgrind_pool *pool, struct callgrind_entry *call, int events)
{
    uint64_t before = pool->calls_served, after = pool->calls_served += call->calls;
    for (int event = 0; event < events; event++) {
        __uint128_t cost = pool->cost.of[event];
        call->cost.of[event] = cost * after / pool->calls - cost * before / pool->calls;
    }
}

static void find_entries(struct walk *walk)
{
    for (size_t i = 0; i < walk->graph->entries.count; i++) {
        const struct callgrind_entry *entry = &walk->graph->entries.items[i];
        struct node *node = &walk->nodes[entry->key.node];
        if (!node->end)
            node->first = node->next = i;
        node->end = i + 1;
        if (entry->calls && entry->key.callee != entry->key.node)
            walk->nodes[entry->key.callee].is_called = true;
    }
}

static void walk_from(struct walk *walk, int32_t at)
{
    walk->nodes[at].is_seen = true;
    walk->nodes[at].came_from = PROFILE_NONE;
    while (at != PROFILE_NONE) {
        struct node *node = &walk->nodes[at];
        if (node->next == node->end) {
            walk->order[walk->finished] = at;
            node->finished = ++walk->finished;
            at = node->came_from;
            continue;
        }
        int32_t callee = walk->graph->entries.items[node->next++].key.callee;
        if (callee != PROFILE_NONE && !walk->nodes[callee].is_seen) {
            walk->nodes[callee].is_seen = true;
            walk->nodes[callee].came_from = at;
            at = callee;
        }
    }
}

/* The functions that nothing calls come first, so that a cycle is entered where the program did. */
static void put_in_order(struct walk *walk)
{
    for (int takes_called = 0; takes_called < 2; takes_called++)
        for (int32_t node = 0; (size_t)node < walk->graph->node_count; node++)
            if (!walk->nodes[node].is_seen && (takes_called || !walk->nodes[node].is_called))
                walk_from(walk, node);
}

static bool carries_cost(const struct walk *walk, const struct callgrind_entry *entry)
{
    return entry->calls &&
           walk->nodes[entry->key.callee].finished < walk->nodes[entry->key.node].finished;
}

static void pass_costs_up(struct walk *walk, struct callgrind_cost *inclusive)
{
    ARRAY_EACH (entry, &walk->graph->entries)
        if (carries_cost(walk, entry))
            walk->nodes[entry->key.callee].pool.calls += entry->calls;
    for (size_t place = 0; place < walk->finished; place++) {
        struct node *node = &walk->nodes[walk->order[place]];
        for (size_t i = node->first; i < node->end; i++) {
            struct callgrind_entry *entry = &walk->graph->entries.items[i];
            if (carries_cost(walk, entry))
                callgrind_share(&walk->nodes[entry->key.callee].pool, entry, CALLGRIND_EVENTS);
            callgrind_add(&node->pool.cost, &entry->cost);
        }
        inclusive[walk->order[place]] = node->pool.cost;
    }
}

bool callgrind_estimate(struct callgrind_graph *graph, struct callgrind_cost *inclusive)
{
    struct walk walk = {graph, calloc(graph->node_count, sizeof *walk.nodes),
                        calloc(graph->node_count, sizeof *walk.order), 0};
    bool has_room = walk.nodes && walk.order;
    if (has_room) {
        find_entries(&walk);
        put_in_order(&walk);
        pass_costs_up(&walk, inclusive);
    }
    free(walk.nodes);
    free(walk.order);
    return has_room;
}
