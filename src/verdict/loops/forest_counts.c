/* The counts of the bodies, and the lines that name loops. */
#include "verdict/loops/private.h"

/* The edges at the border of one loop. An edge can enter many loops at once, so it is added at its
 * target and taken off at the loop around it, and the sums are then passed outwards. */
struct border {
    uint64_t entering, entering_indirectly;
    uint64_t at_header; /* of those entering */
    uint64_t back, back_indirectly;
    bool holds_indirect;
    const struct flow_edge *back_edge, *back_jump; /* the busiest: to its header; and backwards */
};

static void keep_busier(const struct flow_edge **kept, const struct flow_edge *edge)
{
    if (!*kept || edge->count >= (*kept)->count)
        *kept = edge;
}

static bool jumps_back(const struct flow_graph *graph, const struct flow_edge *edge)
{
    return edge->is_jump &&
           graph->nodes.items[edge->target].address <= graph->nodes.items[edge->source].address;
}

static void survey_edge(const struct loop_forest *forest, const struct flow_edge *edge,
                        struct border *borders)
{
    int32_t target = forest->body_of_node[edge->target], around = loop_around_edge(forest, edge);
    if ((size_t)target >= forest->loop_count)
        return;
    bool is_indirect = forest->graph.nodes.items[edge->source].flow == FLOW_INDIRECT_JUMP;
    bool is_to_header = edge->target == forest->bodies.items[target].header;
    borders[target].entering += edge->count;
    borders[target].entering_indirectly += is_indirect;
    if (is_to_header && around != target)
        borders[target].at_header += edge->count;
    if (around == NO_LOOP)
        return;
    struct border *border = &borders[around];
    border->entering -= edge->count;
    border->entering_indirectly -= is_indirect;
    border->holds_indirect |= is_indirect;
    if (jumps_back(&forest->graph, edge))
        keep_busier(&border->back_jump, edge);
    if (is_to_header && around == target) {
        border->back += edge->count;
        border->back_indirectly += is_indirect;
        keep_busier(&border->back_edge, edge);
    }
}

static struct border *survey(const struct loop_forest *forest)
{
    struct border *borders = calloc(forest->loop_count + 1, sizeof *borders);
    if (!borders)
        return NULL;
    ARRAY_EACH (edge, &forest->graph.edges)
        survey_edge(forest, edge, borders);
    for (size_t loop = forest->loop_count; loop--;) {
        int32_t parent = forest->bodies.items[loop].parent;
        if (parent == NO_LOOP)
            continue;
        borders[parent].entering += borders[loop].entering;
        borders[parent].entering_indirectly += borders[loop].entering_indirectly;
        borders[parent].holds_indirect |= borders[loop].holds_indirect;
    }
    return borders;
}

/* Where each handler jumps to the next, every one of them would head a loop of all the others. */
bool loop_forest_find_handlers(const struct loop_forest *forest, bool *is_handler)
{
    struct border *borders = survey(forest);
    if (!borders)
        return false;
    for (size_t loop = 0; loop < forest->loop_count; loop++) {
        const struct border *border = &borders[loop];
        bool is_tangled = border->holds_indirect && border->entering > border->at_header;
        is_handler[loop] = forest->bodies.items[loop].parent != NO_LOOP &&
                           border->entering_indirectly && (border->back_indirectly || is_tangled);
    }
    free(borders);
    return true;
}

/* Of the node's last instruction that has a line. */
static int32_t last_location(const struct flow_graph *graph, int32_t node)
{
    const struct profile *profile = graph->tally->profile;
    const struct flow_piece *piece = flow_piece_of(graph, node);
    const int32_t *locations = profile->blocks.items[piece->block].locations + piece->first;
    for (uint32_t i = piece->count; i--;)
        if (locations[i] != PROFILE_NONE && profile->locations.items[locations[i]].line > 0)
            return locations[i];
    return PROFILE_NONE;
}

/* Compilers give no line to a jump that several lines share. */
static int32_t busiest_location(const struct loop_forest *forest, const struct loop_body *body)
{
    int32_t found = last_location(&forest->graph, body->header);
    uint64_t most = found == PROFILE_NONE ? 0 : UINT64_MAX;
    for (size_t i = 0; i < body->node_count; i++) {
        int32_t node = forest->nodes[body->first_node + i];
        uint64_t executions = forest->graph.nodes.items[node].executions;
        if (executions > most && last_location(&forest->graph, node) != PROFILE_NONE) {
            found = last_location(&forest->graph, node);
            most = executions;
        }
    }
    return found;
}

/* A loop that is entered at its test falls into its header, and branches back from there. */
static int32_t locate(const struct loop_forest *forest, const struct loop_body *body,
                      const struct border *border)
{
    const struct flow_edge *edge = border->back_edge;
    if (edge && !jumps_back(&forest->graph, edge) && border->back_jump)
        edge = border->back_jump;
    int32_t location = edge ? last_location(&forest->graph, edge->source) : PROFILE_NONE;
    return location != PROFILE_NONE ? location : busiest_location(forest, body);
}

static uint64_t count_minority(const struct loop_forest *forest, int32_t index, int32_t node)
{
    bool is_loop = (size_t)index < forest->loop_count;
    uint64_t all = 0, most = 0;
    EACH_FLOW_EDGE (edge, &forest->graph, node) {
        if (is_loop && !loop_holds(forest, index, edge->target))
            continue;
        all += edge->count;
        most = most ?: edge->count;
    }
    return all - most;
}

/* Returns how many indirect jumps it made. */
static uint64_t add_up_members(const struct loop_forest *forest, struct loop_body *body)
{
    const struct flow_graph *graph = &forest->graph;
    uint64_t indirect_jumps = 0;
    for (size_t i = 0; i < body->piece_count; i++) {
        const struct flow_piece *piece = loop_body_piece(forest, body, i);
        body->instructions += graph->tally->blocks[piece->block].executions * piece->count;
    }
    body->location = body->callee = PROFILE_NONE;
    for (size_t i = 0; i < body->node_count; i++) {
        int32_t number = forest->nodes[body->first_node + i];
        const struct flow_node *node = &graph->nodes.items[number];
        body->minority_branches +=
            count_minority(forest, (int32_t)(body - forest->bodies.items), number);
        body->calls += flow_is_call(node->flow) ? node->executions : 0;
        indirect_jumps += node->flow == FLOW_INDIRECT_JUMP ? node->executions : 0;
        body->iterations += body->depth ? 0 : node->calls;
        if (node->callee_calls > body->callee_calls) {
            body->callee = node->callee;
            body->callee_calls = node->callee_calls;
        }
    }
    return indirect_jumps;
}

static void count_loop(const struct loop_forest *forest, struct loop_body *body,
                       const struct border *border, uint64_t indirect_jumps)
{
    uint64_t headers = forest->graph.nodes.items[body->header].executions;
    uint64_t side_entries = less_or_zero(border->entering, border->at_header);
    body->iterations = body->is_dispatch && indirect_jumps ? indirect_jumps : headers;
    /* A region can begin and end at one place of a loop, which it then never enters. */
    body->entries = (less_or_zero(headers, border->back) + side_entries) ?: 1;
    body->is_irreducible = side_entries > 0;
    body->location = locate(forest, body, border);
}

bool loop_forest_count(struct loop_forest *forest)
{
    struct border *borders = survey(forest);
    if (!borders)
        return false;
    ARRAY_EACH (body, &forest->bodies) {
        uint64_t indirect_jumps = add_up_members(forest, body);
        if (body->depth)
            count_loop(forest, body, &borders[body - forest->bodies.items], indirect_jumps);
    }
    free(borders);
    return true;
}

void loop_body_counters(const struct loop_forest *forest, const struct loop_body *body,
                        struct counters *counters)
{
    *counters = (struct counters){0};
    for (size_t i = 0; i < body->piece_count; i++) {
        const struct flow_piece *piece = loop_body_piece(forest, body, i);
        size_t first = flow_first_instruction(&forest->graph, piece);
        for (size_t instruction = first; instruction < first + piece->count; instruction++)
            tally_add_instruction(forest->graph.tally, instruction, counters);
    }
}
