/* The shadow stack, against a simulated program that knows its own. */
#include "analysis/call_stack.h"
#include "kit/kit.h"

enum { DEEPEST = 200, CONTEXTS = 40 };

struct fixture {
    struct budget budget;
    struct call_stacks stacks;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    assert_non_null(fixture);
    fixture->budget.limit = SIZE_MAX;
    fixture->stacks.budget = &fixture->budget;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    call_stacks_free(&fixture->stacks);
    size_t leaked = fixture->budget.used;
    free(fixture);
    return leaked != 0;
}

static struct call_stacks *stacks_of(void **state)
{
    return &((struct fixture *)*state)->stacks;
}

static void take(struct call_stacks *stacks, enum transfer_kind kind, uint32_t instruction,
                 uint64_t sp)
{
    assert_true(call_stacks_take(stacks, &(struct trace_transfer){sp, 0, instruction, kind}));
}

static void take_event(struct call_stacks *stacks, enum event_kind kind, uint32_t thread)
{
    assert_true(call_stacks_take_event(stacks, &(struct trace_event){kind, .thread = thread}));
}

/* A stack of the simulated program. Entry n is about the function at depth n. */
struct context {
    uint32_t depth;
    uint32_t calls[DEEPEST];
    uint64_t sps[DEEPEST]; /* while its body runs */
    bool is_handler[DEEPEST];
    bool is_started;
};

struct program {
    struct call_stacks *stacks;
    uint64_t random;
    uint64_t alternate_stack; /* or 0 */
    struct context contexts[CONTEXTS], *now;
};

static uint32_t count_handlers(const struct context *context)
{
    uint32_t count = 0;
    for (uint32_t i = 1; i <= context->depth; i++)
        count += context->is_handler[i];
    return count;
}

static void enter(struct program *program, bool is_handler)
{
    struct context *now = program->now;
    uint64_t sp = now->sps[now->depth] - (is_handler ? 3008 : 8);
    if (is_handler && program->alternate_stack && !count_handlers(now))
        sp = program->alternate_stack;
    uint32_t instruction = kit_below(&program->random, 1000);
    take(program->stacks, is_handler ? TRANSFER_SIGNAL : TRANSFER_CALL, instruction, sp);
    now->depth++;
    now->calls[now->depth] = instruction;
    now->is_handler[now->depth] = is_handler;
    now->sps[now->depth] = sp - 8 - 16 * kit_below(&program->random, 100);
}

static void leave(struct program *program)
{
    struct context *now = program->now;
    struct call_stack *stack = &program->stacks->running;
    if (now->is_handler[now->depth])
        take(program->stacks, TRANSFER_RETURN, 0, stack->frames[stack->depth - 1].sp);
    now->depth--;
    take(program->stacks,
         now->is_handler[now->depth + 1] ? TRANSFER_SIGNAL_RETURN : TRANSFER_RETURN, 0,
         now->sps[now->depth]);
}

static void swap_context(struct program *program)
{
    struct context *next = &program->contexts[kit_below(&program->random, CONTEXTS)];
    enter(program, false);
    program->now = next;
    if (next->is_started) {
        leave(program);
    } else {
        next->is_started = true;
        next->sps[0] = 0x10000000 + (next - program->contexts) * 0x100000;
        take(program->stacks, TRANSFER_RETURN, 0, next->sps[0]);
    }
}

static void act(struct program *program, bool swaps)
{
    struct context *now = program->now;
    uint64_t choice = kit_below(&program->random, 100);
    bool has_room = now->depth < DEEPEST - 2;
    if (choice < 45 && has_room) {
        enter(program, choice < 4 && now->depth > 0);
    } else if (choice < 50 && has_room && swaps && !count_handlers(now)) {
        swap_context(program);
    } else if (choice < 60) {
        take(program->stacks, TRANSFER_JUMP, 0, now->sps[now->depth]);
    } else if (choice < 63 && now->depth > 0) {
        now->depth = kit_below(&program->random, now->depth);
        take(program->stacks, TRANSFER_JUMP, 0, now->sps[now->depth]);
    } else if (now->depth > 0) {
        leave(program);
    }
}

static void simulate(struct call_stacks *stacks, uint64_t alternate_stack, bool swaps)
{
    struct program *program = calloc(1, sizeof *program);
    assert_non_null(program);
    *program = (struct program){stacks, 7, alternate_stack, .now = program->contexts};
    *program->now = (struct context){.sps = {0x70000000}, .is_started = true};
    for (int step = 0; step < 100000; step++) {
        act(program, swaps);
        assert_int_equal(stacks->running.depth, program->now->depth);
        for (uint32_t i = 0; i < program->now->depth; i++)
            assert_int_equal(stacks->running.frames[i].instruction, program->now->calls[i + 1]);
        assert_int_equal(stacks->running.is_partial, program->now != program->contexts);
    }
    free(program);
}

static void follows_longjmp_and_signals(void **state)
{
    simulate(stacks_of(state), 0, false);
}

static void follows_a_lower_signal_stack(void **state)
{
    simulate(stacks_of(state), 0x60000000, false);
}

static void follows_a_higher_signal_stack(void **state)
{
    simulate(stacks_of(state), 0x78000000, false);
}

static void follows_swapped_contexts(void **state)
{
    simulate(stacks_of(state), 0x78000000, true);
}

static void a_coroutine_may_live_in_its_callers_frame(void **state)
{
    struct call_stacks *stacks = stacks_of(state);
    take(stacks, TRANSFER_CALL, 1, 0x90000);
    take(stacks, TRANSFER_CALL, 2, 0x80000);
    take(stacks, TRANSFER_RETURN, 0, 0x8f000);
    assert_int_equal(stacks->running.depth, 0);
    take(stacks, TRANSFER_CALL, 3, 0x8ef00);
    take(stacks, TRANSFER_RETURN, 0, 0x80008);
    assert_int_equal(stacks->running.depth, 1);
    assert_int_equal(stacks->running.frames[0].instruction, 1);
}

static void pairs_calls_and_returns_without_stack_pointers(void **state)
{
    struct call_stacks *stacks = stacks_of(state);
    take(stacks, TRANSFER_CALL, 1, 0);
    take(stacks, TRANSFER_CALL, 2, 0);
    take(stacks, TRANSFER_JUMP, 3, 0);
    take(stacks, TRANSFER_SIGNAL, 4, 0);
    take(stacks, TRANSFER_RETURN, 5, 0);
    assert_int_equal(stacks->running.depth, 3);
    take(stacks, TRANSFER_SIGNAL_RETURN, TRACE_NONE, 0);
    take(stacks, TRANSFER_RETURN, 6, 0);
    struct stack_capture capture;
    call_stack_capture(&stacks->running, 9, &capture);
    assert_int_equal(capture.count, 2);
    assert_memory_equal(capture.instructions, ((uint32_t[]){9, 1}), 2 * sizeof(uint32_t));
    assert_false(capture.is_partial);
}

static void a_late_start_is_partial(void **state)
{
    struct call_stacks *stacks = stacks_of(state);
    take(stacks, TRANSFER_RETURN, 0, 0x1000);
    assert_true(stacks->running.is_partial);
    take_event(stacks, EVENT_THREAD, 1);
    assert_false(stacks->running.is_partial);
    take_event(stacks, EVENT_SLICE, 0);
    assert_true(stacks->running.is_partial);
    take_event(stacks, EVENT_THREAD, 2);
    assert_true(stacks->running.is_partial);
}

static void threads_have_their_own(void **state)
{
    struct call_stacks *stacks = stacks_of(state);
    for (uint32_t round = 0; round < 3; round++) {
        for (uint32_t thread = 0; thread < 100; thread++) {
            take_event(stacks, EVENT_THREAD, thread);
            take(stacks, TRANSFER_CALL, thread, 0x1000 - 16 * round);
            assert_int_equal(stacks->running.depth, round + 1);
            assert_int_equal(stacks->running.frames[0].instruction, thread);
        }
    }
}

static void forgets_the_outer_half_past_the_limit(void **state)
{
    struct call_stacks *stacks = stacks_of(state);
    for (uint32_t i = 0; i <= CALL_STACK_MAX_DEPTH; i++) {
        assert_false(stacks->running.is_partial);
        take(stacks, TRANSFER_CALL, i, (UINT64_C(1) << 40) - 16 * i);
    }
    assert_true(stacks->running.is_partial);
    assert_int_equal(stacks->running.depth, CALL_STACK_MAX_DEPTH / 2 + 1);
    struct stack_capture capture;
    call_stack_capture(&stacks->running, TRACE_NONE, &capture);
    assert_int_equal(capture.count, STACK_MAX_SHOWN);
    assert_int_equal(capture.instructions[0], CALL_STACK_MAX_DEPTH);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(follows_longjmp_and_signals),
        TEST(follows_a_lower_signal_stack),
        TEST(follows_a_higher_signal_stack),
        TEST(follows_swapped_contexts),
        TEST(a_coroutine_may_live_in_its_callers_frame),
        TEST(pairs_calls_and_returns_without_stack_pointers),
        TEST(a_late_start_is_partial),
        TEST(threads_have_their_own),
        TEST(forgets_the_outer_half_past_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
