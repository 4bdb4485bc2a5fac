#include "spy.h"

static const struct pipeline_setup plain = {.has_accesses = true};

static uint32_t add_instruction(struct rig *rig, uint64_t module, uint64_t offset)
{
    struct trace_instruction instruction = {
        .address = offset, .place = {module, offset}, .length = 2};
    return pipeline_instruction(rig->pipeline, &instruction, &(struct trace_work){.flops = 3});
}

static uint32_t add_pair(struct rig *rig)
{
    uint32_t pair[] = {add_instruction(rig, 1, 0), add_instruction(rig, 1, 2)};
    return pipeline_block(rig->pipeline, pair, 2);
}

static void run_pairs(struct rig *rig, uint64_t count)
{
    pipeline_loop(rig->pipeline, add_pair(rig), count, NULL, 0, NULL);
}

static void test_code_is_numbered_once(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_start(&rig, (struct pipeline_setup){.resolver = (struct resolver *)&rig});
    const struct trace_code *code = pipeline_code(rig.pipeline);
    uint32_t block = add_pair(&rig), other = add_instruction(&rig, 1, 258);
    assert_int_equal(add_pair(&rig), block);
    assert_int_equal(other, 2);
    assert_int_equal(code->blocks[block].bytes, 4);
    assert_true(code->blocks[block].is_entry);
    assert_int_equal(code->block_work[block].flops, 6);
    assert_int_equal(code->instructions[1].function, 0);
    assert_int_equal(code->function_instructions[code->instructions[other].function], other);
    assert_true(pipeline_is_in_scope(rig.pipeline, other));
    assert_false(pipeline_is_in_scope(rig.pipeline, add_instruction(&rig, 9, 0)));

    assert_int_equal(pipeline_site(rig.pipeline, other, true), 0);
    assert_int_equal(pipeline_site(rig.pipeline, other, false), 1);
    assert_int_equal(pipeline_site(rig.pipeline, other, true), 0);
    const char *text = pipeline_text(rig.pipeline, "malloc");
    assert_string_equal(pipeline_text(rig.pipeline, ""), "");
    assert_ptr_equal(pipeline_text(rig.pipeline, "malloc"), text);
    rig_free(&rig);
}

static void test_code_that_cannot_be_described_ends_all(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_start(&rig, (struct pipeline_setup){.resolver = (struct resolver *)&rig});
    run_pairs(&rig, 50);
    assert_int_equal(add_instruction(&rig, 13, 0), TRACE_NONE);
    assert_true(pipeline_is_done(rig.pipeline));
    run_pairs(&rig, 50);
    rig_collect(&rig);
    assert_true(rig_row(&rig, TAKES_LOOPS)->is_cut_short);
    assert_int_equal(rig_row(&rig, TAKES_LOOPS)->end_time, 100);
    assert_true(rig_has_note(&rig, "no such module"));
    rig_free(&rig);
}

static void test_without_accesses(void **state)
{
    (void)state;
    struct rig rig = {.spies[PACER].rule = {10, true}, .spies[TAKES_LOOPS].fails_at_once = true};
    rig_start(&rig, (struct pipeline_setup){0});
    assert_int_equal(pipeline_needs(rig.pipeline), NEEDS_WORK | NEEDS_FUNCTIONS);
    run_pairs(&rig, 50);
    rig_collect(&rig);
    assert_null(rig_row(&rig, LEADER));
    assert_null(rig_row(&rig, FOLLOWER));
    assert_null(rig_row(&rig, PACER));
    assert_true(rig_row(&rig, TAKES_LOOPS)->is_cut_short);
    assert_int_equal(rig_row(&rig, TAKES_STRETCHES)->end_time, 100);
    assert_true(rig_has_note(&rig, "no memory accesses"));
    rig_free(&rig);
}

static void test_threads(void **state)
{
    (void)state;
    const uint32_t names[] = {70, 70, 5, 70, 70};
    const struct trace_event expected[] = {{EVENT_THREAD, 0, 0, -1},
                                           {EVENT_THREAD, 4, 1, -1},
                                           {EVENT_THREAD, 6, 0, -1},
                                           {EVENT_THREAD_END, 8, 0, -1},
                                           {EVENT_THREAD, 8, 2, -1}};
    struct rig rig = {0};
    rig_start(&rig, plain);
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        pipeline_switch_thread(rig.pipeline, names[i]);
        run_pairs(&rig, 1);
        if (i == 3)
            pipeline_end_thread(rig.pipeline);
    }
    rig_collect(&rig);
    assert_int_equal(rig.spies[LEADER].thread_events.count, LENGTH_OF(expected));
    for (size_t i = 0; i < LENGTH_OF(expected); i++) {
        const struct trace_event *event = &rig.spies[LEADER].thread_events.items[i];
        assert_int_equal(event->kind, expected[i].kind);
        assert_int_equal(event->time, expected[i].time);
        assert_int_equal(event->thread, expected[i].thread);
    }
    assert_int_equal(rig_row(&rig, LEADER)->thread_count, 3);
    rig_free(&rig);
}

static void test_region_slice(void **state)
{
    (void)state;
    struct rig rig = {.choice.slice.region = "solve"};
    rig_start(&rig, plain);
    struct draft *draft = pipeline_draft(rig.pipeline);
    draft->notices[draft->notice_count++] = (struct trace_notice){0};
    rig_collect(&rig);
    assert_true(rig_has_note(&rig, "never reached"));
    pipeline_skip(rig.pipeline, 5000000000);
    run_pairs(&rig, 20);
    rig_collect(&rig);
    assert_false(rig_has_note(&rig, "never reached"));
    assert_true(rig_row(&rig, LEADER)->is_slice);
    assert_int_equal(rig_row(&rig, LEADER)->start_time, 5000000000);
    assert_int_equal(rig_row(&rig, LEADER)->end_time, 5000000040);
    assert_int_equal(rig.spies[LEADER].slices, 1);
    rig_free(&rig);
}

static void test_long_loops(void **state)
{
    (void)state;
    struct rig rig = {
        .choice.slice = {.skip = UINT64_C(1) << 40, .length = 2 * LOOP_MAX_ITERATIONS + 5}};
    rig.spies[LEADER].fails_at_once = rig.spies[TAKES_STRETCHES].fails_at_once = true;
    rig_start(&rig, plain);
    run_pairs(&rig, UINT64_C(1) << 41);
    rig_collect(&rig);
    assert_int_equal(rig.spies[TAKES_LOOPS].digest.instructions, 2 * LOOP_MAX_ITERATIONS + 5);
    assert_int_equal(pipeline_time(rig.pipeline), UINT64_C(1) << 42);
    rig_free(&rig);
}

static void test_what_is_left_of_an_interval(void **state)
{
    (void)state;
    struct rig rig = {.spies[PACER].rule = {6, false}};
    bool counts_accesses;
    rig_start(&rig, plain);
    for (uint64_t time = 0; time < 24; time += 2) {
        assert_int_equal(pipeline_interval_left(rig.pipeline, &counts_accesses), 6 - time % 6);
        assert_int_equal(rig.intervals_heard, time / 6);
        run_pairs(&rig, 1);
        if (pipeline_interval_left(rig.pipeline, &counts_accesses) == 0)
            pipeline_flush(rig.pipeline);
    }
    assert_false(counts_accesses);
    rig_free(&rig);
}

static void test_budget(void **state)
{
    (void)state;
    enum { LIMIT = 8 << 20 };
    struct budget budget = {.limit = LIMIT};
    TABLE(uint32_t) table = {0};
    size_t count = 0;
    for (; table_reserve(&budget, &table, count + 1); count++) {
        if (table.items[count] != 0 || (uintptr_t)table.items % 64)
            fail();
        table.items[count] = count;
    }
    assert_int_equal(count, LIMIT / sizeof *table.items);
    assert_null(budget_take(&budget, 1));
    for (size_t i = 0; i < count; i += 61)
        assert_int_equal(table.items[i], i);
    table_free(&budget, &table);
    assert_false(table_reserve(&budget, &table, SIZE_MAX / 2));

    budget.limit = SIZE_MAX;
    assert_null(budget_take(&budget, SIZE_MAX / 2));
    assert_int_equal(budget.used, 0);
    assert_in_range(budget_default_limit(), 1 << 20, UINT64_C(1) << 48);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_code_is_numbered_once),
        cmocka_unit_test(test_code_that_cannot_be_described_ends_all),
        cmocka_unit_test(test_without_accesses),
        cmocka_unit_test(test_threads),
        cmocka_unit_test(test_region_slice),
        cmocka_unit_test(test_long_loops),
        cmocka_unit_test(test_what_is_left_of_an_interval),
        cmocka_unit_test(test_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
