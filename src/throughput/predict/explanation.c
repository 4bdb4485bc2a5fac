/* The detail of a prediction: each instruction's shares, the chains, and the edges. */
#include "throughput/predict/predictor.h"

#include <math.h>

static double cycles_of(int64_t ticks)
{
    return (double)ticks / TICKS_PER_CYCLE;
}

/* Work with the same choice of ports is shared in the same proportions. */
static void share_ports(const struct predictor *predictor, size_t index, double *ports)
{
    struct port_use uses[UARCH_MAX_USES + 1];
    unsigned count = predictor_uses(predictor, index, uses);
    for (unsigned i = 0; i < count; i++) {
        const struct port_demand *demand = port_balance_find(&predictor->balance, uses[i].ports);
        if (demand)
            EACH_PORT (port, demand->ports)
                ports[port] += fmax(0, demand->shares[port]) * uses[i].cycles / demand->cycles;
    }
}

/* Of the instruction alone, so without fusion with its neighbours. Negative if memory runs out. */
static double throughput_of(struct predictor *predictor, size_t index)
{
    const struct form_cost *cost = &predictor->instructions[index].cost;
    unsigned marks = predictor->placements.items[index].marks;
    if (marks & ROW_UNKNOWN)
        return 0;
    port_balance_clear(&predictor->balance);
    for (unsigned i = 0; i < cost->use_count && !(marks & ROW_ELIMINATED); i++)
        if (!port_balance_add(&predictor->balance, cost->uses[i].ports, cost->uses[i].cycles))
            return -1;
    double loads[UARCH_MAX_PORTS], cycles = 0;
    port_balance_optimize(&predictor->balance, loads);
    if (predictor->core->issue_width > 0)
        cycles = (double)(cost->slots + !!(marks & ROW_UNLAMINATED)) / predictor->core->issue_width;
    for (unsigned port = 0; port < predictor->uarch->port_count; port++)
        cycles = fmax(cycles, loads[port]);
    return cycles;
}

static bool add_rows(struct predictor *predictor)
{
    size_t port_count = predictor->uarch->port_count;
    struct prediction_row *rows = scratch_reset(&predictor->rows, predictor->count);
    double *ports = scratch_reset(&predictor->row_ports, predictor->count * port_count);
    if (!rows || !ports)
        return false;
    for (size_t i = 0; i < predictor->count; i++, ports += port_count) {
        share_ports(predictor, i, ports);
        rows[i].ports = ports;
        rows[i].latency =
            predictor_latency(predictor, i) + predictor->instructions[i].cost.load_latency;
        rows[i].slots = predictor->placements.items[i].slots;
        rows[i].marks = predictor->placements.items[i].marks;
    }
    for (size_t i = 0; i < predictor->count; i++) /* this reuses the balance, so it comes last */
        if ((rows[i].throughput = throughput_of(predictor, i)) < 0)
            return false;
    return true;
}

static void share_critical_path(struct predictor *predictor)
{
    struct dependency_graph *graph = &predictor->graph;
    for (uint32_t n = graph->critical_end; n != GRAPH_NONE;) {
        const struct graph_node *node = &graph->nodes.items[n];
        struct prediction_row *row = &predictor->rows.items[node->instruction];
        row->marks |= ROW_CRITICAL;
        if (node->critical_edge == GRAPH_NONE) {
            row->critical_path += cycles_of(node->ticks);
            return;
        }
        struct graph_edge *edge = &graph->edges.items[node->critical_edge];
        row->critical_path += cycles_of(edge->ticks);
        edge->critical = true;
        n = edge->from;
    }
}

/* The place in a cycle's edges of the one that leads to its first node in program order. */
static size_t start_of(const struct dependency_graph *graph, const struct graph_cycle *cycle)
{
    const uint32_t *edges = &graph->cycle_edges.items[cycle->first];
    size_t start = 0;
    for (size_t i = 1; i < cycle->length; i++)
        if (edges[i] < edges[start])
            start = i;
    return start;
}

static void fill_chain(struct predictor *predictor, const struct graph_cycle *cycle,
                       struct prediction_chain *chain)
{
    struct dependency_graph *graph = &predictor->graph;
    uint32_t *members = &predictor->chain_instructions.items[cycle->first];
    *chain = (struct prediction_chain){.cycles = cycles_of(cycle->ticks) / cycle->distance,
                                       .latency = cycles_of(cycle->ticks),
                                       .iterations = cycle->distance,
                                       .instructions = members};
    size_t start = start_of(graph, cycle) + cycle->length;
    for (size_t i = 0; i < cycle->length; i++) {
        uint32_t e = graph->cycle_edges.items[cycle->first + (start - i) % cycle->length];
        struct graph_edge *edge = &graph->edges.items[e];
        uint32_t instruction = graph->nodes.items[edge->to].instruction;
        edge->carried = true;
        chain->through_memory |= edge->via == KERNEL_MEMORY;
        if (!chain->length || members[chain->length - 1] != instruction)
            members[chain->length++] = instruction;
        if (cycle == graph->cycles.items) {
            struct prediction_row *row = &predictor->rows.items[instruction];
            row->loop_carried += cycles_of(edge->ticks) / cycle->distance;
            row->marks |= ROW_LOOP_CARRIED;
        }
    }
}

static bool add_chains(struct predictor *predictor)
{
    const struct dependency_graph *graph = &predictor->graph;
    if (!scratch_reset(&predictor->chains, graph->cycles.count) ||
        !scratch_reset(&predictor->chain_instructions, graph->cycle_edges.count))
        return false;
    for (size_t i = 0; i < graph->cycles.count; i++)
        fill_chain(predictor, &graph->cycles.items[i], &predictor->chains.items[i]);
    return true;
}

/* An edge to a load goes on to the instruction's result, which is the next node. */
static int64_t ticks_to_result(const struct dependency_graph *graph, const struct graph_edge *edge)
{
    if (edge->to + 1 == graph->nodes.count)
        return edge->ticks;
    const struct graph_node *next = &graph->nodes.items[edge->to + 1];
    const struct graph_edge *inner = &graph->edges.items[next->first_edge];
    bool continues = next->first_edge < next->end_edge && inner->via == KERNEL_NO_REGISTER;
    return edge->ticks + (continues ? inner->ticks : 0);
}

/* An instruction may need one register in several steps. That is one edge here. */
static bool add_edge(struct predictor *predictor, struct prediction_edge edge)
{
    struct prediction_edge *edges = predictor->edges.items;
    for (size_t i = predictor->edges.count; i-- && edges[i].to == edge.to;)
        if (edges[i].from == edge.from && edges[i].via == edge.via &&
            edges[i].distance == edge.distance) {
            edges[i].latency = fmax(edges[i].latency, edge.latency);
            edges[i].critical |= edge.critical;
            edges[i].carried |= edge.carried;
            return true;
        }
    return array_push(&predictor->edges, edge);
}

static bool add_edges(struct predictor *predictor)
{
    const struct dependency_graph *graph = &predictor->graph;
    predictor->edges.count = 0;
    ARRAY_EACH (edge, &graph->edges) {
        struct prediction_edge outer = {graph->nodes.items[edge->from].instruction,
                                        graph->nodes.items[edge->to].instruction,
                                        edge->distance,
                                        cycles_of(ticks_to_result(graph, edge)),
                                        edge->via,
                                        edge->critical,
                                        edge->carried};
        if ((outer.from != outer.to || outer.distance) && !add_edge(predictor, outer))
            return false;
    }
    return true;
}

bool predictor_explain(struct predictor *predictor)
{
    if (!add_rows(predictor) || !add_chains(predictor))
        return false;
    share_critical_path(predictor);
    if (!add_edges(predictor))
        return false;
    struct prediction *result = &predictor->result;
    result->rows = predictor->rows.items;
    result->chains = predictor->chains.items;
    result->chain_count = predictor->chains.count;
    result->edges = predictor->edges.items;
    result->edge_count = predictor->edges.count;
    return true;
}
