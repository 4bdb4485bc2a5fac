#include "throughput/predict/predictor.h"

#include <math.h>

static const double ROUNDING = 1e-9; /* limits that differ by less than this part are equal */

const struct prediction_limit_text prediction_limit_texts[PREDICTION_LIMIT_COUNT] = {
#define X(enumerator, name, bound, words) {name, bound, words},
    PREDICTION_LIMITS(X)
#undef X
};

struct predictor *predictor_new(void)
{
    return calloc(1, sizeof(struct predictor));
}

void predictor_free(struct predictor *predictor)
{
    if (!predictor)
        return;
    array_free(&predictor->placements);
    port_balance_free(&predictor->balance);
    dependency_graph_free(&predictor->graph);
    array_free(&predictor->stores);
    array_free(&predictor->words);
    array_free(&predictor->rows);
    array_free(&predictor->row_ports);
    array_free(&predictor->chains);
    array_free(&predictor->chain_instructions);
    array_free(&predictor->edges);
    free(predictor);
}

static bool gather_demands(struct predictor *predictor)
{
    port_balance_clear(&predictor->balance);
    for (size_t i = 0; i < predictor->count; i++) {
        struct port_use uses[UARCH_MAX_USES + 1];
        unsigned count = predictor_uses(predictor, i, uses);
        for (unsigned u = 0; u < count; u++)
            if (!port_balance_add(&predictor->balance, uses[u].ports, uses[u].cycles))
                return false;
    }
    return true;
}

static bool limit_ports(struct predictor *predictor)
{
    struct prediction *result = &predictor->result;
    if (!gather_demands(predictor))
        return false;
    if (predictor->options.fixed_ports)
        port_balance_spread(&predictor->balance, result->ports);
    else
        port_balance_optimize(&predictor->balance, result->ports);
    double most = 0;
    for (unsigned port = 0; port < predictor->uarch->port_count; port++)
        most = fmax(most, result->ports[port]);
    for (unsigned port = 0; port < predictor->uarch->port_count; port++)
        if (result->ports[port] > most * (1 - ROUNDING))
            result->busiest_ports |= (port_set)1 << port;
    result->limits[LIMIT_PORTS] = most;
    return true;
}

/* An iteration cannot start until the one a whole reorder buffer before it has retired. */
static double window_cycles(const struct predictor *predictor)
{
    const struct prediction *result = &predictor->result;
    int window = predictor->core->reorder_buffer;
    return window > 0 ? result->critical_path * result->slots / (window + result->slots) : 0;
}

static bool limit_dependencies(struct predictor *predictor)
{
    struct prediction *result = &predictor->result;
    struct dependency_graph *graph = &predictor->graph;
    graph->nodes.count = graph->edges.count = 0;
    if (!predictor->options.ignore_dependencies &&
        !(predictor_match_stores(predictor) && predictor_build_graph(predictor)))
        return false;
    result->critical_path = (double)dependency_graph_critical_path(graph) / TICKS_PER_CYCLE;
    if (!dependency_graph_find_cycles(graph))
        return false;
    if (graph->cycles.count) {
        const struct graph_cycle *slowest = graph->cycles.items;
        result->loop_carried = (double)slowest->ticks / TICKS_PER_CYCLE / slowest->distance;
    }
    result->limits[LIMIT_DEPENDENCIES] = result->loop_carried;
    result->limits[LIMIT_WINDOW] = window_cycles(predictor);
    return true;
}

static void name_bottleneck(struct prediction *result)
{
    result->bottleneck = LIMIT_PORTS;
    for (enum prediction_limit limit = 0; limit < PREDICTION_LIMIT_COUNT; limit++)
        if (result->limits[limit] > result->cycles * (1 + ROUNDING)) {
            result->cycles = result->limits[limit];
            result->bottleneck = limit;
        }
    result->bound = prediction_limit_texts[result->bottleneck].bound;
}

const struct prediction *predictor_run(struct predictor *predictor, const struct uarch *uarch,
                                       const struct kernel *kernel,
                                       struct prediction_options options, struct error *error)
{
    if (!kernel->instructions.count) {
        error_format(error, 0, "the kernel has no instructions");
        return NULL;
    }
    predictor->uarch = uarch;
    predictor->core = &uarch->parameters;
    predictor->instructions = kernel->instructions.items;
    predictor->count = kernel->instructions.count;
    predictor->byte_count = 0;
    predictor->options = options;
    predictor->result = (struct prediction){0};
    if (!predictor_rename(predictor) || !limit_dependencies(predictor) || !limit_ports(predictor) ||
        (options.detailed && !predictor_explain(predictor))) {
        (void)error_no_memory(error);
        return NULL;
    }
    predictor_limit_front_end(predictor);
    name_bottleneck(&predictor->result);
    return &predictor->result;
}
