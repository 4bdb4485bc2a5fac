/* A random program writes its own stream. It knows its whole chain of callers at every step, and
 * so needs no stack pointers, no transfers and no tree to say where its work belongs. */
#include <string.h>

#include "analysis/call_paths/call_paths.h"
#include "base/intern.h"
#include "kit/kit.h"
#include "profile/tables_call_paths.h"

enum { FUNCTIONS = 7, THREADS = 3, DEEPEST = 60, COUNTS = 7, CALLS = COUNTS - 1 };
enum block_kind { ENTRY, BODY, CALL, JUMP, INDIRECT_JUMP, RETURN, BLOCK_KINDS };

struct link {
    uint32_t function;
    uint64_t sp;
    enum { BY_CALL, BY_JUMP, BY_SIGNAL } way;
};

struct chain {
    struct link links[DEEPEST];
    uint32_t length;
};

struct counts {
    uint64_t values[COUNTS];
};

struct program {
    struct kit_stream *stream;
    uint64_t random;
    uint32_t blocks[FUNCTIONS][BLOCK_KINDS];
    struct chain chains[THREADS], *chain;
    struct intern paths; /* a letter for each function, and a capital for a re-entry */
    ARRAY(struct counts) counts;
    uint64_t inclusive[FUNCTIONS], exclusive[FUNCTIONS];
};

static struct link *top(const struct program *program)
{
    return &program->chain->links[program->chain->length - 1];
}

/* First entries, each after its caller, and then the running function. */
static struct counts *counts_here(struct program *program)
{
    char path[2 * FUNCTIONS + 1] = "", *end = path;
    for (uint32_t i = 0, length = program->chain->length; i <= length; i++) {
        const struct link *link = &program->chain->links[i];
        if (i < length && strchr(path, 'a' + link->function))
            continue;
        if (i > 0 && end[-1] != (char)('a' + link[-1].function))
            *end++ = (char)('A' + link[-1].function);
        if (i < length)
            *end++ = (char)('a' + link->function);
    }
    int32_t number = intern_add(&program->paths, path, strlen(path));
    assert_true((size_t)number < program->counts.count || array_extend(&program->counts, 1));
    return &program->counts.items[number];
}

static void count(struct program *program, uint64_t instructions, struct trace_work work,
                  uint64_t times)
{
    const uint64_t values[CALLS] = {instructions, work.flops,        work.loads,
                                    work.stores,  work.bytes_loaded, work.bytes_stored};
    struct counts *counts = counts_here(program);
    for (int i = 0; i < CALLS; i++)
        counts->values[i] += values[i] * times;
    bool is_on_stack[FUNCTIONS] = {false};
    for (uint32_t i = 0; i < program->chain->length; i++)
        is_on_stack[program->chain->links[i].function] = true;
    for (int function = 0; function < FUNCTIONS; function++)
        program->inclusive[function] += is_on_stack[function] * instructions * times;
    program->exclusive[top(program)->function] += instructions * times;
}

/* Returns the block's last instruction. */
static uint32_t run(struct program *program, enum block_kind kind)
{
    uint32_t block = program->blocks[top(program)->function][kind];
    uint32_t length = kit_code(program->stream)->blocks[block].instruction_count;
    uint64_t choice = kit_below(&program->random, 20);
    uint32_t times = kind <= BODY && choice == 0 ? 50 : 1;
    if (choice == 1 || choice == 2) {
        struct trace_work extra = {3, 1, 2, 24, 16};
        kit_extra(program->stream, 1, extra);
        count(program, 0, extra, 1);
    }
    if (choice == 2 || choice == 3)
        kit_cut(program->stream);
    if (times > 1)
        kit_loop(program->stream, block, times, NULL, 0);
    else
        kit_step(program->stream, block);
    count(program, length, kit_code(program->stream)->block_work[block], times);
    return kit_instruction(program->stream, block, length);
}

static void handle_signal_at_once(struct program *program, uint64_t sp);

static void enter(struct program *program, struct link link, bool may_be_interrupted)
{
    /* Between a transfer and its target, the caller is still the last that was seen. */
    if (may_be_interrupted && kit_below(&program->random, 10) == 0)
        handle_signal_at_once(program, link.sp);
    program->chain->links[program->chain->length++] = link;
    counts_here(program)->values[CALLS] += link.way != BY_SIGNAL;
    run(program, ENTRY);
}

static void raise_signal(struct program *program, uint64_t sp)
{
    kit_transfer(program->stream, TRANSFER_SIGNAL, TRACE_NONE, sp - 2048);
    enter(program, (struct link){kit_below(&program->random, FUNCTIONS), sp - 2048, BY_SIGNAL},
          false);
}

static void leave(struct program *program, uint64_t interrupted_sp)
{
    kit_transfer(program->stream, TRANSFER_RETURN, run(program, RETURN), top(program)->sp + 8);
    while (top(program)->way == BY_JUMP)
        program->chain->length--;
    bool is_handler = top(program)->way == BY_SIGNAL;
    program->chain->length--;
    if (is_handler)
        kit_transfer(program->stream, TRANSFER_SIGNAL_RETURN, TRACE_NONE,
                     interrupted_sp ?: top(program)->sp - 56);
}

static void handle_signal_at_once(struct program *program, uint64_t sp)
{
    raise_signal(program, sp);
    leave(program, sp);
}

static void jump_to(struct program *program, uint32_t function, bool is_indirect)
{
    uint32_t instruction = run(program, is_indirect ? INDIRECT_JUMP : JUMP);
    if (is_indirect)
        kit_transfer(program->stream, TRANSFER_JUMP, instruction, top(program)->sp);
    enter(program, (struct link){function, top(program)->sp, BY_JUMP}, true);
}

/* Lands in a function that has not left by a jump. */
static void long_jump(struct program *program)
{
    uint32_t instruction = run(program, INDIRECT_JUMP);
    uint32_t length = 1 + kit_below(&program->random, program->chain->length);
    while (length < program->chain->length && program->chain->links[length].way == BY_JUMP)
        length++;
    program->chain->length = length;
    kit_transfer(program->stream, TRANSFER_JUMP, instruction, top(program)->sp - 56);
    run(program, BODY);
}

/* A rep that a signal will interrupt. Its stretch ends before the signal. */
static void begin_instruction(struct program *program)
{
    struct trace_work extra = {0, 5, 0, 5, 0};
    run(program, BODY);
    kit_extra(program->stream, 1, extra);
    count(program, 0, extra, 1);
    kit_cut(program->stream);
}

static void act(struct program *program)
{
    uint64_t choice = kit_below(&program->random, 100), sp = top(program)->sp;
    uint32_t function = kit_below(&program->random, FUNCTIONS), length = program->chain->length;
    bool has_room = length < DEEPEST - 2;
    if (choice < 33 && has_room) {
        kit_transfer(program->stream, TRANSFER_CALL, run(program, CALL), sp - 64);
        enter(program, (struct link){function, sp - 64, BY_CALL}, true);
    } else if (choice < 43 && has_room && length > 1 && function != top(program)->function) {
        jump_to(program, function, choice % 2);
    } else if (choice < 45 && has_room) {
        begin_instruction(program);
        raise_signal(program, sp - 56);
    } else if (choice < 47) {
        long_jump(program);
    } else if (choice < 50) {
        program->chain = &program->chains[function % THREADS];
        kit_thread(program->stream, function % THREADS);
    } else if (choice < 80 && length > 1) {
        leave(program, 0);
    } else {
        run(program, BODY);
    }
}

static struct program *make_program(uint64_t seed)
{
    static const enum isa_flow flows[BLOCK_KINDS] = {FLOW_BRANCH, FLOW_BRANCH,        FLOW_CALL,
                                                     FLOW_JUMP,   FLOW_INDIRECT_JUMP, FLOW_RETURN};
    struct program *program = calloc(1, sizeof *program);
    assert_non_null(program);
    program->stream = kit_create();
    program->random = seed;
    for (uint32_t function = 0; function < FUNCTIONS; function++)
        for (uint32_t kind = 0; kind < BLOCK_KINDS; kind++)
            program->blocks[function][kind] =
                kit_block(program->stream, 0x1000 * (function + 1) + 101 * kind,
                          1 + kit_below(&program->random, 9), 3, function, flows[kind]);
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        kit_thread(program->stream, thread);
        program->chain = &program->chains[thread];
        enter(program, (struct link){thread / 2, (uint64_t)(thread + 1) << 30, BY_SIGNAL}, false);
    }
    for (int i = 0; i < 5000; i++)
        act(program);
    return program;
}

static void free_program(struct program *program)
{
    kit_destroy(program->stream);
    intern_free(&program->paths);
    array_free(&program->counts);
    free(program);
}

static uint32_t function_of(const struct kit_stream *stream, const struct call_path_row *row)
{
    return kit_code(stream)->instructions[row->instruction].function;
}

static char *spell(const struct program *program, const struct call_path_row *rows, int32_t index,
                   char *path)
{
    if (index < 0)
        return path;
    char *end = spell(program, rows, rows[index].parent, path);
    *end = (char)((rows[index].kind == CALL_PATH_REENTRY ? 'A' : 'a') +
                  function_of(program->stream, &rows[index]));
    return end + 1;
}

static void compare(const struct program *program, struct kit_run *run)
{
    size_t count;
    kit_collect(run);
    const struct call_path_row *rows = kit_rows(run, &call_paths_table, &count);
    assert_int_equal(count, program->counts.count);
    uint64_t inclusive[FUNCTIONS] = {0};
    for (const struct call_path_row *row = rows; row < rows + count; row++) {
        char path[2 * FUNCTIONS + 1] = "";
        spell(program, rows, (int32_t)(row - rows), path);
        int32_t number = intern_find(&program->paths, path, strlen(path));
        assert_true(number >= 0);
        const uint64_t values[COUNTS] = {row->instructions, row->flops,        row->loads,
                                         row->stores,       row->bytes_loaded, row->bytes_stored,
                                         row->calls};
        assert_memory_equal(values, program->counts.items[number].values, sizeof values);
        for (int function = 0; function < FUNCTIONS; function++)
            inclusive[function] += strchr(path, 'a' + function) ? row->instructions : 0;
    }
    assert_memory_equal(inclusive, program->inclusive, sizeof inclusive);
}

static void equals_the_programs_own_account(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct program *program = make_program(seed);
        struct kit_run *run =
            kit_start(&call_paths_analysis, &(struct kit_setup){.expands_loops = seed % 2});
        assert_true(kit_feed(run, program->stream));
        compare(program, run);
        kit_stop(run);
        free_program(program);
    }
}

static void exclusive_counts_stay_exact_past_the_limit(void **state)
{
    (void)state;
    struct program *program = make_program(1);
    struct call_paths_settings settings = {.max_paths = 10};
    struct kit_run *run =
        kit_start(&call_paths_analysis, &(struct kit_setup){.settings = &settings});
    assert_true(kit_feed(run, program->stream));
    size_t count, marks = 0;
    kit_collect(run);
    const struct call_path_row *rows = kit_rows(run, &call_paths_table, &count);
    uint64_t exclusive[FUNCTIONS] = {0};
    for (const struct call_path_row *row = rows; row < rows + count; row++) {
        if (row->kind == CALL_PATH_OVER_LIMIT)
            marks++;
        else
            exclusive[function_of(program->stream, row)] += row->instructions;
    }
    assert_int_equal(marks, 1);
    assert_int_equal(count, 10 + 1 + FUNCTIONS);
    assert_memory_equal(exclusive, program->exclusive, sizeof exclusive);
    kit_stop(run);
    free_program(program);
}

/* These streams have reps, slices and parts of blocks. */
static void no_instruction_is_lost(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct kit_stream *stream = kit_random(&(struct kit_recipe){.seed = seed});
        struct kit_run *run = kit_start(&call_paths_analysis, &(struct kit_setup){0});
        assert_true(kit_feed(run, stream));
        size_t count;
        kit_collect(run);
        const struct call_path_row *rows = kit_rows(run, &call_paths_table, &count);
        uint64_t *balance = calloc(kit_sizes(stream).functions, sizeof *balance);
        assert_non_null(balance);
        ARRAY_EACH (item, kit_items(stream))
            if (item->kind == ITEM_INSTRUCTION)
                balance[kit_code(stream)->instructions[item->instruction].function]++;
        for (const struct call_path_row *row = rows; row < rows + count; row++)
            if (row->instruction != PROFILE_NONE)
                balance[function_of(stream, row)] -= row->instructions;
        for (uint32_t function = 0; function < kit_sizes(stream).functions; function++)
            assert_int_equal(balance[function], 0);
        free(balance);
        kit_stop(run);
        kit_destroy(stream);
    }
}

static void stays_sound_when_memory_runs_out(void **state)
{
    (void)state;
    struct program *program = make_program(2);
    for (size_t limit = 1000; limit < 100000; limit += limit / 8) {
        struct kit_run *run =
            kit_start(&call_paths_analysis, &(struct kit_setup){.memory_limit = limit});
        assert_false(kit_feed(run, program->stream));
        kit_collect(run);
        kit_stop(run);
    }
    free_program(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_the_programs_own_account),
        cmocka_unit_test(exclusive_counts_stay_exact_past_the_limit),
        cmocka_unit_test(no_instruction_is_lost),
        cmocka_unit_test(stays_sound_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
