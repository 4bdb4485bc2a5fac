/* A path as a kernel of the throughput model. */
#include "verdict/loops/paths.h"

enum { MOST_INSTRUCTIONS = 20000 }; /* of a longer path, these stand for all */

static bool falls_into(const struct flow_graph *graph, int32_t node, int32_t next)
{
    return graph->nodes.items[node].flow != FLOW_JUMP &&
           graph->nodes.items[node].address + flow_piece_of(graph, node)->size ==
               graph->nodes.items[next].address;
}

/* A kernel ends with its taken branch, but a loop that is entered at its test has that first. */
static size_t choose_start(const struct flow_graph *graph, const int32_t *steps, size_t count)
{
    size_t start = count;
    while (start > 1 && falls_into(graph, steps[start - 1], steps[start % count]))
        start--;
    return start % count;
}

static int append_node(struct path_prediction *result, const struct uarch *uarch,
                       const struct flow_graph *graph, int32_t node, struct error *error)
{
    const struct flow_piece *piece = flow_piece_of(graph, node);
    const struct profile_block *block = &graph->tally->profile->blocks.items[piece->block];
    size_t size = 0;
    for (uint32_t i = 0; i < piece->count && result->locations.count < MOST_INSTRUCTIONS; i++) {
        size += code_facts(&graph->tally->code, flow_first_instruction(graph, piece) + i)->length;
        if (!array_push(&result->locations, block->locations[piece->first + i]))
            return error_no_memory(error);
    }
    return kernel_append(&result->kernel, uarch, block->bytes + piece->offset, size,
                         block->address + piece->offset, error);
}

int loop_path_predict(struct path_prediction *result, const struct uarch *uarch,
                      const struct loop_forest *forest, const struct loop_paths *paths,
                      const struct loop_path *path, struct error *error)
{
    if (!result->predictor && !(result->predictor = predictor_new()))
        return error_no_memory(error);
    kernel_clear(&result->kernel);
    result->locations.count = 0;
    const int32_t *steps = &paths->steps.items[path->first_step];
    size_t start = choose_start(&forest->graph, steps, path->step_count);
    for (size_t i = 0; i < path->step_count; i++)
        if (append_node(result, uarch, &forest->graph, steps[(start + i) % path->step_count],
                        error))
            return -1;
    /* Outside a loop, what one run leaves in the registers is not what the next one finds. */
    result->options = (struct prediction_options){
        .detailed = true, .ignore_dependencies = forest->bodies.items[path->body].depth == 0};
    result->prediction =
        predictor_run(result->predictor, uarch, &result->kernel, result->options, error);
    return result->prediction ? 0 : -1;
}

void path_prediction_free(struct path_prediction *result)
{
    kernel_free(&result->kernel);
    array_free(&result->locations);
    predictor_free(result->predictor);
}
