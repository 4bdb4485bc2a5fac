/* The lines' own costs, and the calls between functions. */
#include "report/callgrind/graph.h"

#include <string.h>
#include <sys/param.h>

#include "report/cache/state.h"

/* Valid until the next call. NULL if memory ran out. */
static struct callgrind_entry *entry_at(struct callgrind_graph *graph, struct callgrind_key key)
{
    int32_t index = intern_add(&graph->keys, &key, sizeof key);
    if (index < 0 || ((size_t)index == graph->entries.count &&
                      !array_push(&graph->entries, (struct callgrind_entry){.key = key})))
        return NULL;
    return &graph->entries.items[index];
}

struct callgrind_key callgrind_start_of(const struct callgrind_graph *graph, int32_t node)
{
    const struct profile *profile = graph->content->profile;
    if ((size_t)node >= profile->functions.count)
        return (struct callgrind_key){node, PROFILE_NONE, 0, PROFILE_NONE};
    const struct profile_function *function = &profile->functions.items[node];
    return (struct callgrind_key){node, function->file, MAX(function->line, 0), PROFILE_NONE};
}

/* What has no line goes to line 0 of the function's file. */
static struct callgrind_key key_at(const struct callgrind_graph *graph, int32_t node,
                                   int32_t location)
{
    const struct profile_location *place =
        location == PROFILE_NONE ? NULL : &graph->content->profile->locations.items[location];
    if (!place || place->file == PROFILE_NONE)
        return (struct callgrind_key){node, callgrind_start_of(graph, node).file, 0, PROFILE_NONE};
    return (struct callgrind_key){node, place->file, MAX(place->line, 0), PROFILE_NONE};
}

static bool add_counters(struct callgrind_graph *graph)
{
    const struct breakdown *lines = &graph->content->breakdowns[BY_LOCATION];
    ARRAY_EACH (row, &lines->rows) {
        struct callgrind_entry *entry = entry_at(graph, key_at(graph, row->subject, row->detail));
        if (!entry)
            return false;
        struct counters counters;
        breakdown_counters(lines, row - lines->rows.items, &counters);
        for (int counter = 0; counter < MAIN_COUNTERS; counter++)
            entry->cost.of[counter] += counters.values[counter];
    }
    return true;
}

static struct callgrind_key key_of_finding(const struct callgrind_graph *graph, int32_t instruction)
{
    if (instruction == PROFILE_NONE)
        return callgrind_start_of(graph, callgrind_stand_in(graph, CALLGRIND_UNKNOWN));
    const struct profile_instruction *at =
        &graph->content->profile->instructions.items[instruction];
    return key_at(graph, at->function, at->location);
}

static bool add_misses(struct callgrind_graph *graph, const struct cache_report *cache)
{
    const struct place_sums *lines = &cache->places[PER_LINE];
    graph->cache_levels = cache->setup.level_count;
    for (size_t row = 0; row < lines->instructions.count; row++) {
        struct callgrind_entry *entry =
            entry_at(graph, key_of_finding(graph, lines->instructions.items[row]));
        if (!entry)
            return false;
        for (unsigned level = 0; level < graph->cache_levels; level++)
            entry->cost.of[CALLGRIND_MISSES + level] +=
                place_sums_row(lines, row)[SUM_MISSES + level];
    }
    return true;
}

/* An edge that may be a call. */
struct arrival {
    struct tally_edge edge;
    bool is_from_inside;
    uint64_t distance; /* from the target forward to the source, which may wrap around */
};

typedef ARRAY(struct arrival) arrivals;

static bool list_arrivals(const struct tally *tally, arrivals *list)
{
    const struct profile_block *blocks = tally->profile->blocks.items;
    ARRAY_EACH (edge, &tally->edges) {
        const struct profile_block *from = &blocks[edge->source], *to = &blocks[edge->target];
        enum isa_flow flow =
            code_facts(&tally->code, tally->code.block_starts[edge->source + 1] - 1)->flow;
        struct arrival arrival = {*edge, from->function == to->function,
                                  from->address - to->address};
        bool is_tail_call = !arrival.is_from_inside && tally->blocks[edge->target].calls;
        if ((flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL || is_tail_call) &&
            tally->selection.functions[to->function] && !array_push(list, arrival))
            return false;
    }
    return true;
}

static int compare_arrivals(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    return COMPARE(a->edge.target, b->edge.target)
               ?: COMPARE(a->is_from_inside, b->is_from_inside)
                      ?: COMPARE(a->distance, b->distance);
}

bool callgrind_add_call(struct callgrind_graph *graph, struct callgrind_key from, int32_t callee,
                        uint64_t count)
{
    from.callee = callee;
    struct callgrind_entry *entry = entry_at(graph, from);
    if (!entry)
        return false;
    entry->calls += count;
    graph->unclaimed[callee] -= MIN(count, graph->unclaimed[callee]);
    return true;
}

static bool add_edge(struct callgrind_graph *graph, const struct tally_edge *edge, uint64_t count)
{
    const struct profile_block *blocks = graph->content->profile->blocks.items;
    const struct profile_block *from = &blocks[edge->source];
    return callgrind_add_call(
        graph, key_at(graph, from->function, from->locations[from->instruction_count - 1]),
        blocks[edge->target].function, count);
}

/* A function's head calls its split-off body, and that is no recursion. The profile only says how
 * many arrivals were calls, so those go first to the sources that lie in the body, behind it. */
static bool add_calls(struct callgrind_graph *graph)
{
    const struct tally *tally = &graph->content->tally;
    ARRAY_EACH (block, &tally->profile->blocks)
        graph->unclaimed[block->function] +=
            tally->blocks[block - tally->profile->blocks.items].calls;
    arrivals list = {0};
    bool added = list_arrivals(tally, &list);
    array_sort(&list, compare_arrivals);
    uint64_t left = 0;
    for (size_t i = 0; added && i < list.count; i++) {
        const struct tally_edge *edge = &list.items[i].edge;
        if (i == 0 || list.items[i - 1].edge.target != edge->target)
            left = tally->blocks[edge->target].calls;
        uint64_t count = list.items[i].is_from_inside ? MIN(edge->count, left) : edge->count;
        left -= MIN(count, left);
        added = !count || add_edge(graph, edge, count);
    }
    array_free(&list);
    return added;
}

static struct callgrind_key unknown_callers(const struct callgrind_graph *graph)
{
    return callgrind_start_of(graph, callgrind_stand_in(graph, CALLGRIND_UNKNOWN_CALLERS));
}

/* Such as the calls from code that was left out, or that the filters leave out. */
static bool add_unclaimed_calls(struct callgrind_graph *graph)
{
    bool added = true;
    for (int32_t node = 0; added && (size_t)node < graph->node_count; node++)
        added = !graph->unclaimed[node] ||
                callgrind_add_call(graph, unknown_callers(graph), node, graph->unclaimed[node]);
    return added;
}

/* The calls of one node. */
struct incoming {
    bool is_called;
    size_t from_unknown; /* the entry's index plus one, or 0 */
    struct callgrind_cost cost;
};

static bool add_rest(struct callgrind_graph *graph, int32_t node, struct callgrind_cost rest,
                     const struct incoming *incoming)
{
    if (!incoming->is_called || memcmp(&rest, &incoming->cost, sizeof rest) == 0)
        return true;
    struct callgrind_entry single = {unknown_callers(graph), .calls = 1};
    single.key.callee = node;
    if (!incoming->from_unknown && !array_push(&graph->entries, single))
        return false;
    for (int event = 0; event < CALLGRIND_EVENTS; event++)
        rest.of[event] -= incoming->cost.of[event];
    size_t entry = (incoming->from_unknown ?: graph->entries.count) - 1;
    callgrind_add(&graph->entries.items[entry].cost, &rest);
    return true;
}

/* Readers take a called function's inclusive cost to be the sum over its callers. What it did for
 * none of them, as a thread's first function does, therefore goes to the unknown callers. */
static bool add_rests(struct callgrind_graph *graph, const struct callgrind_cost *inclusive)
{
    struct incoming *incoming = calloc(graph->node_count, sizeof *incoming);
    if (!incoming)
        return false;
    ARRAY_EACH (entry, &graph->entries) {
        if (!entry->calls)
            continue;
        incoming[entry->key.callee].is_called = true;
        callgrind_add(&incoming[entry->key.callee].cost, &entry->cost);
        if (entry->key.node == unknown_callers(graph).node)
            incoming[entry->key.callee].from_unknown = entry - graph->entries.items + 1;
    }
    bool added = true;
    for (int32_t node = 0; added && (size_t)node < graph->node_count; node++)
        added = add_rest(graph, node, inclusive[node], &incoming[node]);
    free(incoming);
    return added;
}

static int compare_entries(const void *left, const void *right)
{
    const struct callgrind_key *a = left, *b = right;
    return COMPARE(a->node, b->node)
               ?: COMPARE(a->file, b->file)
                      ?: COMPARE(a->line, b->line) ?: COMPARE(a->callee, b->callee);
}

/* The unknown callers are the last node, so the entries of a node stay together. */
static bool add_inclusive_costs(struct callgrind_graph *graph)
{
    array_sort(&graph->entries, compare_entries);
    struct callgrind_cost *inclusive = calloc(graph->node_count, sizeof *inclusive);
    bool added = inclusive && callgrind_estimate(graph, inclusive) &&
                 (!graph->is_measured || callgrind_measure(graph, inclusive)) &&
                 add_rests(graph, inclusive);
    free(inclusive);
    return added;
}

bool callgrind_graph_make(struct callgrind_graph *graph, const struct content *content)
{
    *graph =
        (struct callgrind_graph){content, content->profile->functions.count + CALLGRIND_STAND_INS,
                                 .is_measured = callgrind_has_paths(content)};
    const struct cache_report *cache = cache_report_of(content);
    graph->unclaimed = calloc(graph->node_count, sizeof *graph->unclaimed);
    return graph->unclaimed && add_counters(graph) && (!cache || add_misses(graph, cache)) &&
           add_calls(graph) && (!graph->is_measured || callgrind_add_path_calls(graph)) &&
           add_unclaimed_calls(graph) && add_inclusive_costs(graph);
}

void callgrind_graph_free(struct callgrind_graph *graph)
{
    free(graph->unclaimed);
    array_free(&graph->entries);
    intern_free(&graph->keys);
}
