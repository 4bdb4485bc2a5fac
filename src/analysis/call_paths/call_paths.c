/* Steps add their blocks' work to a sum in registers, which goes to the present path whenever the
 * function changes or a transfer comes. The path is the mark of the thread's call stack, so that
 * whatever ends a frame also restores the caller's path. A tail call moves the path on without a
 * frame, and so stays inside its caller.
 *
 * A transfer does not say where it leads. It leaves its kind in the mark, as an `arrival`, and the
 * next step settles it. A signal in between saves that with the rest of the mark. */
#include "analysis/call_paths/call_paths.h"

#include <string.h>

#include "analysis/call_paths/code_role.h"
#include "analysis/call_paths/path_tree.h"
#include "analysis/call_stack.h"

enum arrival {
    ARRIVAL_NONE, /* the last block tells how control went on */
    ARRIVAL_JUMP, /* by a jump, or through code that is left out */
    ARRIVAL_CALL,
    ARRIVAL_SIGNAL,
};

enum { ARRIVAL_BITS = 2, ARRIVAL_MASK = 3 };

/* All that a step needs, in one cache line. */
struct block_facts {
    struct path_work work;
    uint32_t function;
    uint32_t last_mark, last_path; /* the last plain call of the block, and where it led */
    uint8_t role;                  /* enum code_role */
};

struct thread_state {
    struct path_work unsettled; /* of an instruction whose step is still to come */
    uint32_t last_block;        /* plus one; 0 if there is none */
};

struct call_paths {
    struct thread_state thread;
    struct analysis_context context;
    struct call_stacks stacks;
    struct path_tree tree;
    struct path_details *details; /* or NULL */
    uint32_t block_count;
    TABLE(struct block_facts) blocks;
    TABLE(uint8_t) function_roles;
    TABLE(struct thread_state) threads; /* those that are not running */
};

static uint32_t mark_of(uint32_t path, enum arrival arrival)
{
    return path << ARRIVAL_BITS | arrival;
}

static struct path_node *node_of(const struct call_paths *paths, uint32_t mark)
{
    return &paths->tree.nodes.items[mark >> ARRIVAL_BITS];
}

static enum code_role role_of_block(struct call_paths *paths, uint32_t block)
{
    const struct trace_code *code = paths->context.code;
    uint8_t *role = &paths->blocks.items[block].role;
    if (*role == ROLE_UNKNOWN)
        *role = code_role_of(&paths->context, code->members[code->blocks[block].first_member]);
    return *role;
}

static enum code_role role_of_path(struct call_paths *paths, uint32_t path)
{
    if (path < FIRST_PATH)
        return ROLE_PLAIN;
    uint32_t function = paths->tree.nodes.items[path].function;
    uint8_t *role = &paths->function_roles.items[function];
    if (*role == ROLE_UNKNOWN)
        *role = code_role_of(&paths->context, paths->context.code->function_instructions[function]);
    return *role;
}

/* The dynamic loader ends lazy binding with a jump to the function. That belongs below the
 * function's own stub, like all its later calls. */
static uint32_t without_binder(struct call_paths *paths, uint32_t path)
{
    const struct path_node *nodes = paths->tree.nodes.items;
    uint32_t binder_stub = nodes[path].parent;
    if (role_of_path(paths, binder_stub) != ROLE_BINDER_STUB)
        return path;
    /* With .plt.sec, a nameless piece of .plt lies between the two stubs. */
    uint32_t above = nodes[binder_stub].parent;
    bool has_piece = role_of_path(paths, above) != ROLE_STUB &&
                     role_of_path(paths, nodes[above].parent) == ROLE_STUB;
    return has_piece ? nodes[above].parent : above;
}

static const struct trace_block *last_block(const struct call_paths *paths)
{
    uint32_t last = paths->thread.last_block;
    return last ? &paths->context.code->blocks[last - 1] : NULL;
}

static bool has_jumped(const struct trace_block *last, uint64_t address)
{
    return last && last->flow != FLOW_RETURN &&
           (last->flow == FLOW_JUMP || last->flow == FLOW_INDIRECT_JUMP ||
            last->address + last->bytes != address);
}

/* Whether a call instruction's arrival at the block counts in `calls`. */
static bool is_counted_call(struct call_paths *paths, uint32_t block, bool is_from_outside)
{
    const struct trace_block *last = last_block(paths);
    enum code_role role = role_of_block(paths, block);
    if (role == ROLE_OPENMP_BODY)
        return false;
    if (role == ROLE_SPLIT_BODY && !is_from_outside)
        return last && role_of_block(paths, paths->thread.last_block - 1) == ROLE_SPLIT_BODY;
    /* Else the function was called while counting was off, and counting starts in its middle. */
    return paths->context.code->blocks[block].is_entry ||
           (last && (last->flow == FLOW_CALL || last->flow == FLOW_INDIRECT_CALL));
}

static bool move(struct call_paths *paths, uint32_t from, enum path_move how, uint32_t function)
{
    struct call_stack *stack = &paths->stacks.running;
    if (from == PATH_ROOT && stack->is_partial)
        from = PATH_UNKNOWN_CALLERS;
    uint32_t to = path_tree_move(&paths->tree, from, how, function);
    if (to != TRACE_NONE)
        stack->mark = mark_of(to, ARRIVAL_NONE);
    return to != TRACE_NONE;
}

static bool arrive_slowly(struct call_paths *paths, uint32_t number)
{
    const struct trace_block *block = &paths->context.code->blocks[number];
    uint32_t mark = paths->stacks.running.mark, from = mark >> ARRIVAL_BITS;
    enum arrival arrival = mark & ARRIVAL_MASK;
    bool is_from_outside = node_of(paths, mark)->function != block->function;
    bool is_tail_call =
        block->is_entry && is_from_outside &&
        (arrival == ARRIVAL_JUMP ||
         (arrival == ARRIVAL_NONE && has_jumped(last_block(paths), block->address)));
    bool is_counted = is_tail_call ||
                      (arrival == ARRIVAL_CALL && is_counted_call(paths, number, is_from_outside));
    if (!move(paths, is_tail_call ? without_binder(paths, from) : from,
              is_tail_call || arrival >= ARRIVAL_CALL ? PATH_ENTER : PATH_LAND, block->function))
        return false;
    node_of(paths, paths->stacks.running.mark)->calls += is_counted;

    struct block_facts *facts = &paths->blocks.items[number];
    if (is_counted && arrival != ARRIVAL_NONE && block->is_entry && from != PATH_ROOT &&
        facts->role != ROLE_SPLIT_BODY) {
        facts->last_mark = mark;
        facts->last_path = paths->stacks.running.mark >> ARRIVAL_BITS;
    }
    return true;
}

/* Makes the mark the path on which the block runs. */
static inline bool arrive(struct call_paths *paths, uint32_t block)
{
    const struct block_facts *facts = &paths->blocks.items[block];
    uint32_t *mark = &paths->stacks.running.mark;
    if (*mark == facts->last_mark) {
        *mark = mark_of(facts->last_path, ARRIVAL_NONE);
        node_of(paths, *mark)->calls++;
        return true;
    }
    if ((*mark & ARRIVAL_MASK) < ARRIVAL_CALL &&
        node_of(paths, *mark)->function == facts->function) {
        *mark &= ~ARRIVAL_MASK;
        return true;
    }
    return arrive_slowly(paths, block);
}

/* Before any step there is no function to take it, and so it waits. */
static void settle(struct call_paths *paths, struct thread_state *thread, uint32_t mark)
{
    if (mark >> ARRIVAL_BITS < FIRST_PATH)
        return;
    path_work_add(&node_of(paths, mark)->work, &thread->unsettled);
    thread->unsettled = (struct path_work){0};
}

/* Code that is left out has no steps, but its calls put it on the path. */
static bool note_unseen_caller(struct call_paths *paths, uint32_t function)
{
    uint32_t *mark = &paths->stacks.running.mark;
    enum path_move how = (*mark & ARRIVAL_MASK) >= ARRIVAL_CALL ? PATH_ENTER : PATH_LAND;
    if (!move(paths, without_binder(paths, *mark >> ARRIVAL_BITS), how, function))
        return false;
    *mark |= ARRIVAL_JUMP;
    return true;
}

/* In IR, a call from code that is not instrumented has no instruction. */
static inline bool note_caller(struct call_paths *paths, uint32_t instruction)
{
    if (instruction == TRACE_NONE)
        return true;
    uint32_t mark = paths->stacks.running.mark;
    uint32_t caller = paths->context.code->instructions[instruction].function;
    return (!(mark & ARRIVAL_MASK) && node_of(paths, mark)->function == caller) ||
           note_unseen_caller(paths, caller);
}

static void note_interruption(struct call_paths *paths)
{
    uint32_t *mark = &paths->stacks.running.mark;
    const struct trace_block *last = last_block(paths);
    settle(paths, &paths->thread, *mark);
    if ((*mark & ARRIVAL_MASK) == ARRIVAL_NONE && last &&
        (last->flow == FLOW_JUMP || last->flow == FLOW_BRANCH))
        *mark |= ARRIVAL_JUMP;
}

static inline bool take_transfer(struct call_paths *paths, const struct trace_transfer *transfer)
{
    uint32_t *mark = &paths->stacks.running.mark;
    if (transfer->kind == TRANSFER_CALL) {
        if (!note_caller(paths, transfer->instruction) ||
            !call_stacks_take(&paths->stacks, transfer))
            return false;
        *mark = (*mark & ~ARRIVAL_MASK) | ARRIVAL_CALL;
        return true;
    }
    if (transfer->kind == TRANSFER_SIGNAL)
        note_interruption(paths);
    if (!call_stacks_take(&paths->stacks, transfer))
        return false;
    if (transfer->kind == TRANSFER_SIGNAL)
        *mark |= ARRIVAL_SIGNAL;
    else if (transfer->kind == TRANSFER_JUMP && (*mark & ARRIVAL_MASK) == ARRIVAL_NONE)
        *mark |= ARRIVAL_JUMP;
    return true;
}

/* Adds the extras up to `time`, and returns the next. */
static inline const struct trace_extra *add_extras(struct path_work *sum,
                                                   const struct trace_extra *extra,
                                                   const struct trace_extra *end, uint32_t time)
{
    for (; extra != end && extra->time <= time; extra++) {
        struct path_work work = path_work_of(0, &extra->work);
        path_work_add(sum, &work);
    }
    return extra;
}

/* Adds the steps that stay in the first one's function, up to `time`, and returns the next. */
static inline const struct trace_step *add_steps(struct path_work *sum,
                                                 const struct block_facts *blocks,
                                                 const struct trace_step *step,
                                                 const struct trace_step *end, uint32_t time)
{
    const struct block_facts *facts = &blocks[step->block];
    uint32_t function = facts->function;
    do {
        path_work_add(sum, &facts->work);
        if (step++->time >= time || step == end)
            break;
        facts = &blocks[step->block];
    } while (facts->function == function);
    return step;
}

static bool take_stretch(void *state, const struct trace_stretch *stretch)
{
    struct call_paths *paths = state;
    const struct trace_step *step = stretch->steps;
    const struct trace_extra *extra = stretch->extras, *extras_end = extra;
    if (stretch->extra_count)
        extras_end += stretch->extra_count;
    if (!paths->tree.count && !path_tree_start(&paths->tree))
        return false;
    for (uint32_t next = 0, steps_left = stretch->step_count;;) {
        uint32_t time = steps_left ? step->time : UINT32_MAX;
        for (; next < stretch->transfer_count && stretch->transfers[next].time < time; next++)
            if (!take_transfer(paths, &stretch->transfers[next]))
                return false;
        if (!steps_left)
            break;
        if (!arrive(paths, step->block))
            return false;
        struct path_node *node = node_of(paths, paths->stacks.running.mark);
        if (step == stretch->steps)
            settle(paths, &paths->thread, paths->stacks.running.mark);
        struct path_work sum = node->work;
        const struct trace_step *end = step + steps_left;
        step =
            add_steps(&sum, paths->blocks.items, step, end,
                      next < stretch->transfer_count ? stretch->transfers[next].time : UINT32_MAX);
        extra = add_extras(&sum, extra, extras_end, step[-1].time);
        node->work = sum;
        paths->thread.last_block = step[-1].block + 1;
        steps_left = end - step;
        if (paths->details &&
            !path_details_take_steps(paths->details, stretch, step - stretch->steps,
                                     paths->stacks.running.mark >> ARRIVAL_BITS))
            return false;
    }
    add_extras(&paths->thread.unsettled, extra, extras_end, UINT32_MAX);
    return !paths->details || path_details_end_stretch(paths->details, stretch,
                                                       paths->stacks.running.mark >> ARRIVAL_BITS);
}

static bool take_loop(void *state, const struct trace_loop *loop)
{
    struct call_paths *paths = state;
    if (paths->details)
        return loop_expand(loop, state, take_stretch);
    struct trace_work total = {0};
    trace_work_add(&total, &loop->work, loop->iterations);
    struct path_work work = path_work_of((uint64_t)loop->period * loop->iterations, &total);
    if (!paths->tree.count && !path_tree_start(&paths->tree))
        return false;
    if (loop->block != TRACE_NONE && !arrive(paths, loop->block))
        return false;
    path_work_add(&paths->thread.unsettled, &work);
    if (loop->block != TRACE_NONE) {
        settle(paths, &paths->thread, paths->stacks.running.mark);
        paths->thread.last_block = loop->block + 1;
    }
    return true;
}

static bool take_event(void *state, const struct trace_event *event)
{
    struct call_paths *paths = state;
    uint32_t old = paths->stacks.thread;
    bool switches = event->kind == EVENT_THREAD;
    if (event->kind == EVENT_THREAD_END)
        settle(paths, &paths->thread, paths->stacks.running.mark);
    if (switches && !table_reserve(paths->context.budget, &paths->threads,
                                   (size_t)(old > event->thread ? old : event->thread) + 1))
        return false;
    if (!call_stacks_take_event(&paths->stacks, event) ||
        (paths->details && !path_details_take_event(paths->details, event)))
        return false;
    if (switches) {
        paths->threads.items[old] = paths->thread;
        paths->thread = paths->threads.items[event->thread];
        paths->threads.items[event->thread] = (struct thread_state){0};
    }
    return true;
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct call_paths *paths = state;
    const struct trace_code *code = paths->context.code;
    if (!table_reserve(paths->context.budget, &paths->blocks, sizes->blocks) ||
        !table_reserve(paths->context.budget, &paths->function_roles, sizes->functions) ||
        (paths->details && !path_details_grow(paths->details, sizes)))
        return false;
    for (uint32_t i = paths->block_count; i < sizes->blocks; i++)
        paths->blocks.items[i] = (struct block_facts){
            .work = path_work_of(code->blocks[i].instruction_count, &code->block_work[i]),
            .function = code->blocks[i].function,
            .last_mark = UINT32_MAX};
    paths->block_count = sizes->blocks;
    return true;
}

static int collect(void *state, uint64_t time, struct findings *findings, struct error *error)
{
    (void)time;
    struct call_paths *paths = state;
    settle(paths, &paths->thread, paths->stacks.running.mark);
    for (size_t i = 0; i < paths->threads.capacity && i < paths->stacks.threads.capacity; i++)
        settle(paths, &paths->threads.items[i], paths->stacks.threads.items[i].mark);
    return path_tree_store(&paths->tree, paths->context.code, paths->details, findings, error);
}

static void *create(const struct analysis_context *context)
{
    const struct call_paths_settings *settings = context->settings;
    struct call_paths *paths = budget_take(context->budget, sizeof *paths);
    if (!paths)
        return NULL;
    paths->context = *context;
    paths->stacks.budget = paths->tree.budget = context->budget;
    paths->tree.max_paths = settings->max_paths;
    if (!settings->keeps_blocks || (paths->details = path_details_create(&paths->context)))
        return paths;
    budget_give_back(context->budget, paths, sizeof *paths);
    return NULL;
}

static void destroy(void *state)
{
    struct call_paths *paths = state;
    struct budget *budget = paths->context.budget;
    call_stacks_free(&paths->stacks);
    path_tree_free(&paths->tree);
    path_details_destroy(paths->details);
    table_free(budget, &paths->blocks);
    table_free(budget, &paths->function_roles);
    table_free(budget, &paths->threads);
    budget_give_back(budget, paths, sizeof *paths);
}

const struct analysis call_paths_analysis = {
    .name = "call-paths",
    .help = "inclusive and exclusive counts by call path",
    .options = call_paths_options,
    .settings_size = sizeof(struct call_paths_settings),
    .default_settings = &(const struct call_paths_settings){.max_paths = 1000000},
    .needs = NEEDS_TRANSFERS | NEEDS_FUNCTIONS | NEEDS_WORK,
    .further_needs = call_paths_further_needs,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = take_stretch,
    .take_loop = take_loop,
    .take_event = take_event,
    .collect = collect,
};
