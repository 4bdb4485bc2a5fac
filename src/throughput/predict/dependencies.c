/* Builds the graph of a kernel, with a node for each step (kernel.h) that an instruction has. */
#include "throughput/predict/predictor.h"

#include <math.h>

enum { MAX_LATENCY = 100000 }; /* keeps the search for cycles within 64 bits */

struct builder {
    struct predictor *predictor;
    struct dependency_graph *graph;
    uint32_t index; /* of the instruction */
    uint32_t writers[KERNEL_REGISTERS];
    bool failed;
};

static int32_t ticks_of(double cycles)
{
    return cycles > 0 ? (int32_t)(fmin(cycles, MAX_LATENCY) * TICKS_PER_CYCLE + 0.5) : 0;
}

static uint32_t add_node(struct builder *builder, double latency)
{
    struct dependency_graph *graph = builder->graph;
    struct graph_node node = {.instruction = builder->index, .ticks = ticks_of(latency)};
    builder->failed |= !array_push(&graph->nodes, node);
    return graph->nodes.count - 1;
}

/* To the newest node. A source that is not known yet is GRAPH_NONE. */
static void add_edge(struct builder *builder, uint32_t from, unsigned via, double latency)
{
    struct graph_edge edge = {.from = from,
                              .to = builder->graph->nodes.count - 1,
                              .ticks = ticks_of(latency),
                              .via = via};
    builder->failed |= !array_push(&builder->graph->edges, edge);
}

static void add_reads(struct builder *builder, enum kernel_role role, double latency)
{
    const struct kernel_instruction *instruction =
        &builder->predictor->instructions[builder->index];
    for (unsigned i = 0; i < instruction->read_count; i++) {
        struct kernel_operand read = instruction->reads[i];
        if (read.role == role)
            add_edge(builder, builder->writers[read.number], read.number, latency);
    }
}

static bool has_write(const struct kernel_instruction *instruction, enum kernel_role role)
{
    for (unsigned i = 0; i < instruction->write_count; i++)
        if (instruction->writes[i].role == role)
            return true;
    return false;
}

static unsigned access_flags(const struct kernel_instruction *instruction)
{
    unsigned flags = 0;
    for (unsigned i = 0; i < instruction->access_count; i++)
        flags |= instruction->accesses[i].flags;
    return flags;
}

static double forwarding_latency(const struct predictor *predictor, size_t index)
{
    const struct uarch_parameters *core = predictor->core;
    const struct kernel_instruction *load = &predictor->instructions[index];
    const struct store_source *source = &predictor->placements.items[index].source;
    if (source->kind == SOURCE_RENAMED)
        return 0;
    if (source->kind == SOURCE_BLOCKED)
        return core->failed_forwarding;
    unsigned flags =
        access_flags(load) | access_flags(&predictor->instructions[source->instruction]);
    double latency = flags & ACCESS_VECTOR && core->vector_store_forwarding
                         ? core->vector_store_forwarding
                         : core->store_forwarding;
    return latency ? latency : load->cost.load_latency;
}

static uint32_t add_load(struct builder *builder)
{
    const struct predictor *predictor = builder->predictor;
    double latency = predictor->instructions[builder->index].cost.load_latency;
    uint32_t node = add_node(builder, latency);
    add_reads(builder, READ_ADDRESS, latency);
    if (predictor->placements.items[builder->index].source.kind != SOURCE_NONE)
        add_edge(builder, GRAPH_NONE, KERNEL_MEMORY, forwarding_latency(predictor, builder->index));
    return node;
}

double predictor_latency(const struct predictor *predictor, size_t index)
{
    const struct kernel_instruction *instruction = &predictor->instructions[index];
    bool only_stores =
        (access_flags(instruction) & (ACCESS_LOADS | ACCESS_STORES)) == ACCESS_STORES &&
        !has_write(instruction, WRITE_RESULT);
    bool is_free = predictor->placements.items[index].marks & (ROW_ELIMINATED | ROW_UNKNOWN);
    return only_stores || is_free ? 0 : instruction->cost.latency;
}

static uint32_t add_result(struct builder *builder, uint32_t load)
{
    const struct form_cost *cost = &builder->predictor->instructions[builder->index].cost;
    double latency = predictor_latency(builder->predictor, builder->index);
    uint32_t node = add_node(builder, latency);
    if (load != GRAPH_NONE)
        add_edge(builder, load, KERNEL_NO_REGISTER, latency);
    if (!(cost->flags & COST_INDEPENDENT))
        add_reads(builder, READ_DATA, latency);
    add_reads(builder, READ_ADDEND,
              cost->accumulator_latency ? cost->accumulator_latency : latency);
    return node;
}

static uint32_t add_store(struct builder *builder, uint32_t result)
{
    uint32_t node = add_node(builder, 0);
    add_edge(builder, result, KERNEL_NO_REGISTER, 0);
    add_reads(builder, READ_ADDRESS, 0);
    return node;
}

static uint32_t add_update(struct builder *builder)
{
    double latency = builder->predictor->instructions[builder->index].cost.update_latency;
    uint32_t node = add_node(builder, latency);
    add_reads(builder, READ_UPDATE, latency);
    return node;
}

/* The stack engine's micro-op adds its offset to the stack pointer. */
static void add_stack_sync(struct builder *builder)
{
    unsigned pointer = KERNEL_STACK_POINTER;
    uint32_t node = add_node(builder, 1);
    add_edge(builder, builder->writers[pointer], pointer, 1);
    builder->writers[pointer] = node;
}

static void add_instruction(struct builder *builder)
{
    const struct kernel_instruction *instruction =
        &builder->predictor->instructions[builder->index];
    struct placement *placement = &builder->predictor->placements.items[builder->index];
    unsigned accesses = access_flags(instruction);
    if (placement->marks & ROW_STACK_SYNC)
        add_stack_sync(builder);
    uint32_t load = accesses & ACCESS_LOADS ? add_load(builder) : GRAPH_NONE;
    uint32_t result = add_result(builder, load);
    if (accesses & ACCESS_STORES)
        placement->store_node = add_store(builder, result);
    uint32_t update = has_write(instruction, WRITE_UPDATE) ? add_update(builder) : GRAPH_NONE;
    for (unsigned i = 0; i < instruction->write_count; i++) {
        struct kernel_operand write = instruction->writes[i];
        builder->writers[write.number] = write.role == WRITE_UPDATE ? update : result;
    }
}

/* A register that was read before it was written comes from the last writer of all, if any. */
static void find_source(const struct builder *builder, struct graph_edge *edge)
{
    const struct placement *placements = builder->predictor->placements.items;
    if (edge->via == KERNEL_MEMORY) {
        struct store_source source =
            placements[builder->graph->nodes.items[edge->to].instruction].source;
        edge->from = placements[source.instruction].store_node;
        edge->distance = source.distance;
    } else {
        edge->from = builder->writers[edge->via];
        edge->distance = 1;
    }
}

static void shorten_pointer_chase(const struct builder *builder, struct graph_edge *edge)
{
    const struct predictor *predictor = builder->predictor;
    const struct graph_node *nodes = builder->graph->nodes.items;
    if (predictor->core->pointer_chase && edge->via != KERNEL_NO_REGISTER &&
        edge->via != KERNEL_MEMORY &&
        predictor->instructions[nodes[edge->to].instruction].traits & TRAIT_NEAR_BASE &&
        predictor->instructions[nodes[edge->from].instruction].traits & TRAIT_POINTER_LOAD &&
        edge->ticks > ticks_of(predictor->core->pointer_chase))
        edge->ticks = ticks_of(predictor->core->pointer_chase);
}

static void close_loop(const struct builder *builder)
{
    struct dependency_graph *graph = builder->graph;
    size_t kept = 0;
    ARRAY_EACH (edge, &graph->edges) {
        if (edge->from == GRAPH_NONE)
            find_source(builder, edge);
        if (edge->from == GRAPH_NONE)
            continue;
        shorten_pointer_chase(builder, edge);
        struct graph_node *node = &graph->nodes.items[edge->to];
        if (!node->end_edge)
            node->first_edge = kept;
        graph->edges.items[kept++] = *edge;
        node->end_edge = kept;
    }
    graph->edges.count = kept;
}

bool predictor_build_graph(struct predictor *predictor)
{
    struct builder builder = {.predictor = predictor, .graph = &predictor->graph};
    for (unsigned i = 0; i < KERNEL_REGISTERS; i++)
        builder.writers[i] = GRAPH_NONE;
    for (; builder.index < predictor->count; builder.index++)
        add_instruction(&builder);
    if (!builder.failed)
        close_loop(&builder);
    return !builder.failed;
}
