/* The edges of the flow graph. A profile has rows for jumps and calls. Falling through follows from
 * the counts, and so does how often a call came back: as often as the next node ran without any
 * other way having led there. */
#include <string.h>

#include "verdict/loops/private.h"

/* The profile's edges, summed over threads and regions. Unlike a tally's, they include those that
 * come from functions which the filters leave out, so --function does not change a loop. */
struct jumps {
    const struct tally *tally;
    struct intern numbers;
    ARRAY(struct tally_edge) edges;
    uint64_t total;
};

static int take_edge(void *context, const struct profile_edge *row, struct error *error)
{
    struct jumps *jumps = context;
    const struct tally *tally = jumps->tally;
    if (!row->count || (!tally_selects(tally, row->thread, row->region, row->source) &&
                        !tally_selects(tally, row->thread, row->region, row->target)))
        return 0;
    if (__builtin_add_overflow(jumps->total, row->count, &jumps->total))
        return tally_overflow(tally, "edges", error);
    int32_t key[] = {row->source, row->target};
    int32_t index = intern_add(&jumps->numbers, key, sizeof key);
    if (index < 0 || ((size_t)index == jumps->edges.count &&
                      !array_push(&jumps->edges, (struct tally_edge){key[0], key[1], 0})))
        return error_no_memory(error);
    jumps->edges.items[index].count += row->count;
    return 0;
}

enum block_end { FIRST_PIECE, LAST_PIECE };

/* NULL if the block did not run, as far as the filters go. */
static struct flow_node *node_of(const struct flow_graph *graph, int32_t block, enum block_end end)
{
    size_t first = graph->piece_starts[block], after = graph->piece_starts[block + 1];
    if (first == after)
        return NULL;
    return &graph->nodes.items[graph->pieces.items[end == FIRST_PIECE ? first : after - 1].node];
}

static enum isa_flow flow_of_block(const struct tally *tally, int32_t block)
{
    return code_facts(&tally->code, tally->code.block_starts[block + 1] - 1)->flow;
}

static bool add_edge(struct flow_graph *graph, const struct flow_node *source,
                     const struct flow_node *target, uint64_t count, bool is_jump)
{
    const struct flow_node *nodes = graph->nodes.items;
    return !source || !target || !count ||
           array_push(&graph->edges, (struct flow_edge){(int32_t)(source - nodes),
                                                        (int32_t)(target - nodes), count, is_jump});
}

static void add_call(struct flow_node *source, int32_t callee, uint64_t count)
{
    if (count > source->callee_calls) {
        source->callee = callee;
        source->callee_calls = count;
    }
}

static void join_by_jump(const struct flow_graph *graph, struct flow_parts *parts,
                         const struct tally_edge *edge)
{
    const struct profile_block *blocks = graph->tally->profile->blocks.items;
    const struct flow_node *target = node_of(graph, edge->target, FIRST_PIECE);
    enum isa_flow flow = flow_of_block(graph->tally, edge->source);
    if (flow == FLOW_BRANCH || (flow == FLOW_JUMP && target && !target->calls))
        flow_parts_join(parts, blocks[edge->source].function, blocks[edge->target].function);
}

static bool add_jump(struct flow_graph *graph, struct flow_parts *parts,
                     const struct tally_edge *edge)
{
    const struct profile *profile = graph->tally->profile;
    int32_t from = profile->blocks.items[edge->source].function;
    int32_t to = profile->blocks.items[edge->target].function;
    struct flow_node *source = node_of(graph, edge->source, LAST_PIECE);
    struct flow_node *target = node_of(graph, edge->target, FIRST_PIECE);
    bool stays = flow_parts_routine(parts, from) == flow_parts_routine(parts, to);
    bool is_call = flow_is_call(flow_of_block(graph->tally, edge->source));
    bool is_invoke = profile_is_ir(profile) && stays && target && !target->calls; /* its ways out */
    if (stays && !is_call && from != to && source && target)
        target->calls = less_or_zero(target->calls, edge->count);
    if (stays && (!is_call || is_invoke))
        return add_edge(graph, source, target, edge->count, true);
    if (is_call && source)
        add_call(source, to, edge->count);
    if (!is_call && target && !target->calls)
        target->landings += edge->count;
    return true;
}

/* The node that starts where the piece ends, or NULL. */
static const struct flow_node *node_after(const struct flow_graph *graph,
                                          const struct flow_parts *parts,
                                          const struct flow_piece *piece)
{
    const struct flow_node *nodes = graph->nodes.items, *node = &nodes[piece->node];
    uint64_t end = node->address + piece->size;
    if (node + 1 < nodes + graph->nodes.count && node[1].function == node->function &&
        node[1].address == end)
        return node + 1;
    int32_t next = flow_graph_find(graph, node->function, end);
    if (next == PROFILE_NONE)
        next = flow_parts_entry_at(
            parts, graph->tally->profile->functions.items[node->function].module, end);
    return next != PROFILE_NONE && nodes[next].address == end ? &nodes[next] : NULL;
}

static uint64_t count_falls(const struct tally *tally, const struct flow_piece *piece)
{
    const struct tally_block *counts = &tally->blocks[piece->block];
    enum isa_flow flow = flow_of_block(tally, piece->block);
    bool is_last =
        piece->first + piece->count == tally->profile->blocks.items[piece->block].instruction_count;
    if (!is_last || flow == FLOW_NEXT)
        return counts->executions;
    return flow == FLOW_BRANCH && !profile_is_ir(tally->profile)
               ? counts->executions - counts->taken
               : 0;
}

static bool add_falls(struct flow_graph *graph, struct flow_parts *parts)
{
    ARRAY_EACH (piece, &graph->pieces) {
        uint64_t count = count_falls(graph->tally, piece);
        const struct flow_node *node = &graph->nodes.items[piece->node];
        const struct flow_node *next = count ? node_after(graph, parts, piece) : NULL;
        if (next)
            flow_parts_join(parts, node->function, next->function);
        if (!add_edge(graph, node, next, count, false))
            return false;
    }
    return true;
}

static bool add_returns(struct flow_graph *graph, const struct flow_parts *parts)
{
    uint64_t *arrivals = calloc(graph->nodes.count + 1, sizeof *arrivals);
    if (!arrivals)
        return false;
    ARRAY_EACH (edge, &graph->edges)
        arrivals[edge->target] += edge->count;
    bool added = true;
    ARRAY_EACH (node, &graph->nodes) {
        const struct flow_node *next =
            flow_is_call(node->flow) || node->flow == FLOW_SYSTEM
                ? node_after(graph, parts, &graph->pieces.items[node->piece])
                : NULL;
        if (!next)
            continue;
        uint64_t explained = arrivals[next - graph->nodes.items] + next->calls + next->landings;
        uint64_t returns = smaller_of(node->executions, less_or_zero(next->executions, explained));
        added = added && add_edge(graph, node, next, returns, false);
    }
    free(arrivals);
    return added;
}

static int compare_ends(const void *left, const void *right)
{
    const struct flow_edge *a = left, *b = right;
    return COMPARE(a->source, b->source) ?: COMPARE(a->target, b->target);
}

static int compare_counts(const void *left, const void *right)
{
    const struct flow_edge *a = left, *b = right;
    return COMPARE(a->source, b->source) ?: COMPARE(b->count, a->count) ?: compare_ends(a, b);
}

bool flow_edges_settle(struct flow_graph *graph)
{
    array_sort(&graph->edges, compare_ends);
    size_t kept = 0;
    ARRAY_EACH (edge, &graph->edges) {
        if (kept && compare_ends(edge, &graph->edges.items[kept - 1]) == 0) {
            graph->edges.items[kept - 1].count += edge->count;
            graph->edges.items[kept - 1].is_jump |= edge->is_jump;
        } else {
            graph->edges.items[kept++] = *edge;
        }
    }
    graph->edges.count = kept;
    array_sort(&graph->edges, compare_counts);

    free(graph->edge_starts);
    if (!(graph->edge_starts = calloc(graph->nodes.count + 1, sizeof *graph->edge_starts)))
        return false;
    ARRAY_EACH (edge, &graph->edges)
        graph->edge_starts[edge->source + 1]++;
    for (size_t node = 0; node < graph->nodes.count; node++)
        graph->edge_starts[node + 1] += graph->edge_starts[node];
    return true;
}

/* A call through the PLT is one of the function that the stub jumps to most. */
static bool see_through_stubs(struct flow_graph *graph, const struct jumps *jumps)
{
    const struct profile *profile = graph->tally->profile;
    struct tally_edge *busiest = calloc(profile->functions.count + 1, sizeof *busiest);
    if (!busiest)
        return false;
    ARRAY_EACH (edge, &jumps->edges) {
        int32_t stub = profile->blocks.items[edge->source].function;
        int32_t target = profile->blocks.items[edge->target].function;
        if (target != stub && edge->count > busiest[stub].count &&
            strstr(profile->functions.items[stub].name, "@plt"))
            busiest[stub] = (struct tally_edge){stub, target, edge->count};
    }
    ARRAY_EACH (node, &graph->nodes)
        if (node->callee != PROFILE_NONE && busiest[node->callee].count)
            node->callee = busiest[node->callee].target;
    free(busiest);
    return true;
}

static bool add_edges(struct flow_graph *graph, const struct jumps *jumps)
{
    struct flow_parts parts = {0};
    bool added = flow_parts_begin(&parts, graph) && add_falls(graph, &parts);
    for (size_t i = 0; added && i < jumps->edges.count; i++)
        join_by_jump(graph, &parts, &jumps->edges.items[i]);
    ARRAY_EACH (edge, &jumps->edges)
        added = added && add_jump(graph, &parts, edge);
    added = added && see_through_stubs(graph, jumps) && add_returns(graph, &parts);
    flow_parts_free(&parts);
    return added && flow_edges_settle(graph) && flow_landings_connect(graph);
}

int flow_graph_make(struct flow_graph *graph, const struct tally *tally, struct error *error)
{
    graph->tally = tally;
    struct jumps jumps = {.tally = tally};
    struct profile_sink sink = {&jumps, .edge = take_edge};
    int result = profile_reader_stream(tally->reader, &sink, error);
    intern_free(&jumps.numbers);
    if (result == 0 && !(flow_nodes_make(graph) && add_edges(graph, &jumps)))
        result = error_no_memory(error);
    array_free(&jumps.edges);
    return result;
}

void flow_graph_free(struct flow_graph *graph)
{
    array_free(&graph->nodes);
    array_free(&graph->pieces);
    array_free(&graph->edges);
    free(graph->edge_starts);
    free(graph->piece_starts);
}
