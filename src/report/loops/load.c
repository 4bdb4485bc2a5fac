/* Gathers each body's evidence, has it judged, and ranks the bodies. */

#include <fnmatch.h>
#include <string.h>

#include "report/loops/private.h"

enum {

    /* Code outside loops is most of a program and little of its time. With fewer instructions than
     * this, a function's is not worth the throughput model. */
    LEAST_MODELLED_OUTSIDE = 10000,
};

static void identify(const struct content *content, const struct shown_loops *loops,
                     struct shown_loop *loop)
{
    const struct profile *profile = content->profile;
    const struct loop_body *body = loop->body;
    const struct profile_function *function = &profile->functions.items[body->function];
    loop->parent = body->parent == NO_LOOP ? NULL : &loops->all[body->parent];
    loop->function = function->name;
    loop->module = profile->modules.items[function->module].path;
    loop->address = loops->forest.graph.nodes.items[body->header].address;
    loop->work = content->tally.function_work[body->function];
    if (body->location == PROFILE_NONE)
        return;
    const struct profile_location *location = &profile->locations.items[body->location];
    loop->file = profile->files.items[location->file].path;
    loop->line = location->line;
    loop->inlined = location->inlined;
}

static void add_flops(struct judge_evidence *evidence, const uint64_t *counts)
{
    static const struct {
        enum counter counter;
        unsigned bits;
    } widths[] = {{COUNTER_FLOPS_64BIT, 64},
                  {COUNTER_FLOPS_128BIT, 128},
                  {COUNTER_FLOPS_256BIT, 256},
                  {COUNTER_FLOPS_512BIT, 512},
                  {COUNTER_FLOPS_TILE, 8192}};
    uint64_t most = counts[COUNTER_FLOPS_SCALAR];
    for (size_t i = 0; i < LENGTH_OF(widths); i++) {
        if (counts[widths[i].counter] > most) {
            most = counts[widths[i].counter];
            evidence->vector_bits = widths[i].bits;
        }
    }
    evidence->flops = counts[COUNTER_FLOPS];
    evidence->vector_flops = counts[COUNTER_FLOPS] - counts[COUNTER_FLOPS_SCALAR];
    evidence->single_flops =
        counts[COUNTER_FLOPS_SINGLE] + counts[COUNTER_FLOPS_HALF] + counts[COUNTER_FLOPS_BFLOAT16];
}

static void add_strings(const struct loop_forest *forest, struct shown_loop *loop)
{
    const struct tally *tally = forest->graph.tally;
    for (size_t i = 0; i < loop->body->piece_count; i++) {
        const struct flow_piece *piece = loop_body_piece(forest, loop->body, i);
        size_t first = flow_first_instruction(&forest->graph, piece);
        for (size_t at = first; at < first + piece->count; at++) {
            if (!code_facts(&tally->code, at)->is_repeated)
                continue;
            struct counters counters = {0};
            tally_add_instruction(tally, at, &counters);
            uint64_t stored = counters.values[COUNTER_BYTES_STORED];
            loop->evidence.string_bytes += stored;
            loop->evidence.string_steps += stored ? 0 : counters.values[COUNTER_LOADS];
        }
    }
}

static void add_counts(const struct shown_loops *loops, struct shown_loop *loop)
{
    const struct loop_body *body = loop->body;
    struct counters counters;
    loop_body_counters(&loops->forest, body, &counters);
    loop->evidence = (struct judge_evidence){
        .entries = body->entries,
        .iterations = body->iterations,
        .instructions = counters.values[COUNTER_INSTRUCTIONS],
        .loads = counters.values[COUNTER_LOADS],
        .stores = counters.values[COUNTER_STORES],
        .bytes_loaded = counters.values[COUNTER_BYTES_LOADED],
        .bytes_stored = counters.values[COUNTER_BYTES_STORED],
        .calls = body->calls,
        .has_inner_loops = body->end > loop - loops->all + 1,
        .minority_branches = body->minority_branches,
        .threads = 1,
    };
    add_flops(&loop->evidence, counters.values);
    add_strings(&loops->forest, loop);
}

static void add_paths(const struct shown_loops *loops, struct shown_loop *loop)
{
    const size_t *starts = &loops->paths.starts[loop - loops->all];
    if (!loop->body->depth && loop->body->instructions < LEAST_MODELLED_OUTSIDE)
        return;
    loop->paths = &loops->paths.paths.items[starts[0]];
    loop->path_count = starts[1] - starts[0];
    double covered = 0;
    for (size_t i = 0; i < loop->path_count; i++)
        covered += (double)loop->paths[i].runs * (double)loop->paths[i].instructions;
    loop->path_coverage = covered / (double)loop->body->instructions;
}

static bool describe_bodies(const struct content *content, struct shown_loops *loops)
{
    if (!loop_paths_find(&loops->paths, &loops->forest) ||
        !(loops->all = calloc(loops->forest.bodies.count + 1, sizeof *loops->all)))
        return false;
    for (size_t i = 0; i < loops->forest.bodies.count; i++) {
        struct shown_loop *loop = &loops->all[i];
        loop->body = &loops->forest.bodies.items[i];
        identify(content, loops, loop);
        add_counts(loops, loop);
        add_paths(loops, loop);
        loop->evidence.place = loops_name_place(content, loop, &loops->strings);
        if (!loop->evidence.place ||
            !array_push(loop->body->depth ? &loops->loops : &loops->outside, loop))
            return false;
    }
    return true;
}

/* The paths' runs are scaled so that they have all of the body's instructions. */
static int predict(const struct shown_loops *loops, struct shown_loop *loop,
                   struct path_prediction *result, struct error *error)
{
    for (size_t i = 0; i < loop->path_count; i++) {
        const struct loop_path *path = &loop->paths[i];
        if (shown_loop_predict(loops, path, result, error))
            return -1;
        double kernels = (double)path->instructions / (double)result->kernel.instructions.count;
        judge_core_add(&loop->evidence.core, loops->uarch, &result->kernel, result->prediction,
                       (double)path->runs * kernels / loop->path_coverage);
    }
    if (loop->body->iterations)
        loop->cycles_per_iteration = loop->evidence.core.cycles / (double)loop->body->iterations;
    loop->is_judged = true;
    return 0;
}

static int judge_bodies(struct shown_loops *loops, struct error *error)
{
    struct path_prediction prediction = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < loops->forest.bodies.count; i++) {
        struct shown_loop *loop = &loops->all[i];
        result = loops->uarch ? predict(loops, loop, &prediction, error) : 0;
        judge_loop(&loops->machine, &loop->evidence, &loop->verdict);
        loops->has_traffic |= loop->verdict.knows_traffic;
    }
    path_prediction_free(&prediction);
    return result;
}

static double weight_of(const struct shown_loop *loop)
{
    return loop->is_judged ? loop->verdict.seconds : (double)loop->body->instructions;
}

static int compare_loops(const void *left, const void *right)
{
    const struct shown_loop *a = *(struct shown_loop *const *)left;
    const struct shown_loop *b = *(struct shown_loop *const *)right;
    return COMPARE(a->work != WORK_OWN, b->work != WORK_OWN)
               ?: COMPARE(weight_of(b), weight_of(a))
                  ?: strcmp(a->function, b->function) ?: COMPARE(a->address, b->address) ?: COMPARE(a, b);
}

static void rank(shown_loop_list *list, double whole)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(struct shown_loop *), compare_loops);
    for (size_t i = 0; i < list->count; i++) {
        struct shown_loop *loop = list->items[i];
        loop->number = i + 1;
        loop->share = loop->work == WORK_OWN && whole ? weight_of(loop) / whole : 0;
    }
}

static void rank_bodies(struct shown_loops *loops)
{
    double whole = 0;
    for (size_t i = 0; i < loops->forest.bodies.count; i++)
        whole += loops->all[i].work == WORK_OWN ? weight_of(&loops->all[i]) : 0;
    loops->seconds = loops->uarch ? whole : 0;
    rank(&loops->loops, whole);
    rank(&loops->outside, whole);
    ARRAY_EACH (outside, &loops->outside)
        loops->outside_share += (*outside)->share;
}

static int load(const struct content *content, struct shown_loops *loops, region_parts *parts,
                struct error *error)
{
    if (loops_choose_target(content, loops, error) ||
        loop_forest_make(&loops->forest, &content->tally, error))
        return -1;
    if (!describe_bodies(content, loops))
        return error_no_memory(error);
    if (loops_measure_spread(loops, parts, error) || loops_join_analyses(content, loops, error) ||
        judge_bodies(loops, error))
        return -1;
    rank_bodies(loops);
    return loops_time_regions(content, loops, parts) ? 0 : error_no_memory(error);
}

int shown_loops_load(struct content *content, struct error *error)
{
    struct shown_loops *loops = calloc(1, sizeof *loops);
    if (!loops)
        return error_no_memory(error);
    region_parts parts = {0};
    int result = load(content, loops, &parts, error);
    array_free(&parts);
    const struct tally *tally = &content->tally;
    bool has_flow = loops->forest.bodies.count && !tally->lacks[COUNTER_INSTRUCTIONS];
    if (result == 0 && (has_flow || !tally->lacks_code))
        content->loops = loops;
    else
        shown_loops_free(loops);
    return result;
}

void shown_loops_free(struct shown_loops *loops)
{
    if (!loops)
        return;
    loop_forest_free(&loops->forest);
    loop_paths_free(&loops->paths);
    free(loops->all);
    array_free(&loops->loops);
    array_free(&loops->outside);
    uarch_free(loops->uarch);
    array_free(&loops->regions);
    array_free(&loops->sites);
    array_free(&loops->objects);
    free(loops->curves);
    profile_strings_free(&loops->strings);
    free(loops);
}

static bool is_dynamic_loader(const char *module)
{
    return fnmatch("ld-*.so*", basename(module), 0) == 0;
}

void shown_loop_explain(const struct shown_loops *loops, const struct shown_loop *loop,
                        struct judge_words *words)
{
    judge_explain(&loops->machine, &loop->evidence, &loop->verdict, loop->share, words);
    if (loop->work != WORK_OWN) {
        snprintf(words->sentence, sizeof words->sentence,
                 "%s: part of the %s run-time, whose waiting is left out of the predicted time",
                 loop->evidence.place, loop->work == WORK_MPI ? "MPI" : "OpenMP");
        words->advice_count = 0;
    } else if (is_dynamic_loader(loop->module)) {
        words->advice_count = 0;
        words->caveat_count = 1;
        words->caveats[0] = (struct judge_remark){
            "start_up", "This is the dynamic loader, whose work does not grow with the input. Use "
                        "a longer run, or count only a region."};
    }
}

const char *shown_loops_assumption(const struct shown_loops *loops)
{
    if (!loops->uarch)
        return NULL;
    if (!loops->has_traffic && (loops->has_cache || loops->has_reuse))
        return "The analyses saw little or none of this code, so every access is taken to hit L1.";
    if (!loops->has_traffic)
        return "Every access is taken to hit L1, so no loop can be found bound by memory. Run with "
               "--cache --patterns --objects to learn which are, and by what data.";
    if (!loops->has_cache)
        return "Misses come from --reuse, and so leave out conflicts and write-backs; --cache has "
               "both.";
    if (!loops->has_patterns)
        return loops->has_objects
                   ? "Access patterns are guessed from the code; --patterns measures them."
                   : "Access patterns are guessed from the code; --patterns measures them, and "
                     "--objects names the data.";
    return loops->has_objects ? NULL : "With --objects, the verdicts would name the data.";
}
