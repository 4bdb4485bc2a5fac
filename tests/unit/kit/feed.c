/* Runs one analysis on a stream, as the pipeline would. */
#include <string.h>

#include "kit/run.h"

static void *copy_of(const void *items, size_t bytes)
{
    void *copy = calloc(1, bytes ? bytes : 1);
    assert_non_null(copy);
    return items ? memcpy(copy, items, bytes) : copy;
}

struct kit_run *kit_start(const struct analysis *analysis, const struct kit_setup *setup)
{
    struct kit_run *run = copy_of(NULL, sizeof *run);
    run->analysis = analysis;
    run->setup = *setup;
    run->settings = copy_of(setup->settings ? setup->settings : analysis->default_settings,
                            analysis->settings_size);
    run->budget.limit = setup->memory_limit ? setup->memory_limit : SIZE_MAX / 2;
    struct error error;
    if (analysis->settle && analysis->settle(run->settings, &run->setup.common, &error) < 0)
        fail_msg("%s", error.message);
    run->context = (struct analysis_context){
        .settings = run->settings,
        .common = &run->setup.common,
        .code = &run->code,
        .budget = &run->budget,
        .leader = setup->leader ? setup->leader->state : NULL,
        .has_phases = setup->has_phases,
    };
    run->state = analysis->create(&run->context);
    run->is_cut_short = !run->state;
    assert_true(run->state || setup->memory_limit);
    return run;
}

static void free_code(const struct trace_code *code)
{
    const void *tables[] = {code->instructions, code->sites,      code->blocks,
                            code->members,      code->block_work, code->function_instructions};
    for (size_t i = 0; i < LENGTH_OF(tables); i++)
        free((void *)tables[i]);
}

void kit_stop(struct kit_run *run)
{
    if (run->state)
        run->analysis->destroy(run->state);
    if (run->forget_findings)
        run->forget_findings(run);
    assert_int_equal(run->budget.used, 0);
    free_code(&run->code);
    free(run->settings);
    free(run);
}

void *kit_state(const struct kit_run *run)
{
    return run->state;
}

#define COPY_TABLE(table, count) .table = copy_of(all->table, (count) * sizeof *all->table)

/* The copies have no room to spare, so that a sanitizer sees a stale pointer or an early number. */
static bool grow_code(struct kit_run *run, const struct trace_code *all,
                      const struct kit_piece *piece)
{
    if (run->setup.leader && !grow_code(run->setup.leader, all, piece))
        return false;
    if (memcmp(&run->sizes, &piece->sizes, sizeof run->sizes) == 0)
        return true;
    struct trace_code old = run->code;
    run->sizes = piece->sizes;
    run->code = (struct trace_code){
        COPY_TABLE(instructions, run->sizes.instructions),
        COPY_TABLE(sites, run->sizes.sites),
        COPY_TABLE(blocks, run->sizes.blocks),
        COPY_TABLE(members, piece->member_count),
        COPY_TABLE(block_work, run->sizes.blocks),
        COPY_TABLE(function_instructions, run->sizes.functions),
    };
    free_code(&old);
    return !run->analysis->grow || run->analysis->grow(run->state, &run->sizes);
}

static bool give_stretch(void *context, const struct trace_stretch *stretch)
{
    struct kit_run *run = context;
    return (!run->setup.leader || give_stretch(run->setup.leader, stretch)) &&
           run->analysis->take_stretch(run->state, stretch);
}

static bool takes_loops(const struct kit_run *run)
{
    return !run || (run->analysis->take_loop && !run->setup.expands_loops &&
                    takes_loops(run->setup.leader));
}

static bool give_loop(struct kit_run *run, const struct trace_loop *loop)
{
    return !run ||
           (give_loop(run->setup.leader, loop) && run->analysis->take_loop(run->state, loop));
}

static bool give_event(struct kit_run *run, const struct trace_event *event)
{
    return !run || (give_event(run->setup.leader, event) &&
                    (!run->analysis->take_event || run->analysis->take_event(run->state, event)));
}

static bool give_piece(struct kit_run *run, const struct kit_piece *piece)
{
    if (piece->kind == PIECE_EVENT)
        return give_event(run, &piece->event);
    if (piece->kind == PIECE_STRETCH)
        return give_stretch(run, &piece->stretch);
    return takes_loops(run) ? give_loop(run, &piece->loop)
                            : loop_expand(&piece->loop, run, give_stretch);
}

bool kit_feed_until(struct kit_run *run, struct kit_stream *stream, size_t end)
{
    assert_true(end <= kit_piece_count(stream));
    while (!run->is_cut_short && run->next_piece < end) {
        const struct kit_piece *piece = &stream->pieces.items[run->next_piece++];
        run->is_cut_short = !grow_code(run, &stream->code, piece) || !give_piece(run, piece);
        for (struct kit_run *each = run; each && !run->is_cut_short; each = each->setup.leader)
            each->time = piece->end_time;
    }
    return !run->is_cut_short;
}

bool kit_feed(struct kit_run *run, struct kit_stream *stream)
{
    return kit_feed_until(run, stream, kit_piece_count(stream));
}
