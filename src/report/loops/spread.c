/* A profile has no clock, so what ran side by side is a rule: the threads of a process did, and so
 * did ranks. Other processes and runs took turns. A body's `threads` are its instructions over
 * those of the longest such succession. Rows come by thread, so each body needs only running sums.
 */
#include "report/loops/private.h"

struct span {
    int32_t thread; /* that `of_thread` is for */
    uint64_t of_thread, of_process, of_run, of_ranks, of_other_runs;
};

struct pass {
    const struct shown_loops *loops;
    struct span *spans; /* by body */
    region_parts *parts;
    struct intern part_numbers;
};

static void keep_longer(uint64_t *longest, uint64_t *ended)
{
    *longest = *ended > *longest ? *ended : *longest;
    *ended = 0;
}

static void append(uint64_t *sum, uint64_t *ended)
{
    *sum += *ended;
    *ended = 0;
}

/* `thread` is PROFILE_NONE after the last. */
static void move_on(const struct profile *profile, struct span *span, int32_t thread)
{
    int32_t process = profile->threads.items[span->thread].process;
    int32_t run = profile->processes.items[process].run;
    int32_t next = thread == PROFILE_NONE ? PROFILE_NONE : profile->threads.items[thread].process;
    span->thread = thread;
    keep_longer(&span->of_process, &span->of_thread);
    if (next == process)
        return;
    append(&span->of_run, &span->of_process);
    if (next != PROFILE_NONE && profile->processes.items[next].run == run)
        return;
    if (profile->runs.items[run].rank != PROFILE_NONE)
        keep_longer(&span->of_ranks, &span->of_run);
    else
        append(&span->of_other_runs, &span->of_run);
}

static bool add_to_region(struct pass *pass, int32_t region, int32_t body, uint64_t instructions)
{
    int32_t key[] = {region, body};
    int32_t number = intern_add(&pass->part_numbers, key, sizeof key);
    if (number < 0 || ((size_t)number == pass->parts->count &&
                       !array_push(pass->parts, (struct region_part){region, body, 0})))
        return false;
    pass->parts->items[number].instructions += instructions;
    return true;
}

static int take_execution(void *context, const struct profile_execution *row, struct error *error)
{
    struct pass *pass = context;
    const struct loop_forest *forest = &pass->loops->forest;
    const struct flow_graph *graph = &forest->graph;
    if (!tally_selects(graph->tally, row->thread, row->region, row->block))
        return 0;
    for (size_t i = graph->piece_starts[row->block]; i < graph->piece_starts[row->block + 1]; i++) {
        int32_t body = forest->body_of_node[graph->pieces.items[i].node];
        uint64_t instructions = row->count * graph->pieces.items[i].count;
        if (pass->spans[body].thread != row->thread)
            move_on(graph->tally->profile, &pass->spans[body], row->thread);
        pass->spans[body].of_thread += instructions;
        if (row->region != PROFILE_NONE && !add_to_region(pass, row->region, body, instructions))
            return error_no_memory(error);
    }
    return 0;
}

int loops_measure_spread(struct shown_loops *loops, region_parts *parts, struct error *error)
{
    const struct tally *tally = loops->forest.graph.tally;
    size_t count = loops->forest.bodies.count;
    if (tally->profile->threads.count < 2 && !tally->profile->regions.count)
        return 0;
    struct pass pass = {loops, calloc(count + 1, sizeof *pass.spans), .parts = parts};
    struct profile_sink sink = {&pass, .execution = take_execution};
    int result =
        pass.spans ? profile_reader_stream(tally->reader, &sink, error) : error_no_memory(error);
    for (size_t body = 0; result == 0 && body < count; body++) {
        struct span *span = &pass.spans[body];
        move_on(tally->profile, span, PROFILE_NONE);
        loops->all[body].evidence.threads = (double)loops->all[body].body->instructions /
                                            (double)(span->of_ranks + span->of_other_runs ?: 1);
    }
    free(pass.spans);
    intern_free(&pass.part_numbers);
    return result;
}
