/* Processes that were fed from traces. In draft/example.c, rank 1 becomes one: it ran LOOP 30 times
 * and SPIN 1000 times, and rank 0 has 1609 instructions, 125 loads and 172 stores. */
#include "isa/flow.h"
#include "trial.h"

enum { FED = 1, FED_THREAD = 2, LOOP_ADDRESS = 0x2040, STORE_OFFSET = 9, LINE_10 = 2 };

static int32_t add_instruction(struct trial *trial, int32_t function, uint64_t address,
                               int32_t location)
{
    ADD(&trial->draft.profile.instructions, function, address, location);
    return (int32_t)trial->draft.profile.instructions.count - 1;
}

static void feed_with_encodings(struct trial *trial, uint64_t loads)
{
    ADD(&trial->draft.sources, FED, true, true, true, true);
    int32_t load = add_instruction(trial, KERNEL, LOOP_ADDRESS, LINE_10);
    int32_t store = add_instruction(trial, KERNEL, LOOP_ADDRESS + STORE_OFFSET, LINE_10);
    ADD(&trial->draft.observed, FED, FED_THREAD, load, .loads = loads, .bytes_loaded = 32 * loads);
    ADD(&trial->draft.observed, FED, FED_THREAD, store, .stores = 30, .bytes_stored = 960);
}

/* The fed process ran a branch with a load 10 times, and was called twice. */
static void feed_without_encodings(struct trial *trial, struct source_row source)
{
    trial->draft.executions.count -= 2;
    trial->draft.edges.count--;
    assert_true(array_push(&trial->draft.sources, source));
    int32_t function = draft_function(&trial->draft, 0, "seen");
    ADD(&trial->draft.observed, FED, FED_THREAD, add_instruction(trial, function, 0x9000, LINE_10),
        source.has_flow ? FLOW_BRANCH : FLOW_NEXT, source.has_instructions ? 10 : 0,
        source.has_flow ? 7 : 0, source.has_flow ? 2 : 0, source.has_accesses ? 10 : 0, 0,
        source.has_accesses ? 40 : 0, 0);
}

static void choose_process(struct trial *trial, int32_t process)
{
    trial->options.filter.processes.count = 0;
    ADD(&trial->options.filter.processes, process, process);
}

static void assert_all(struct trial *trial, const char *const cases[][2], size_t count)
{
    json_t *root = report_json(trial, NULL);
    for (size_t i = 0; i < count; i++)
        assert_at(root, cases[i][0], cases[i][1]);
    json_decref(root);
}

#define ASSERT_JSON(trial, ...)                                                                    \
    assert_all(trial, (const char *const[][2]){__VA_ARGS__},                                       \
               LENGTH_OF(((const char *const[][2]){__VA_ARGS__})))

static void test_encodings_that_explain_the_accesses(void **state)
{
    feed_with_encodings(*state, 30);
    ASSERT_JSON(*state, {"totals.instructions", "3759"}, {"totals.flops", "1200"},
                {"totals.loads", "155"}, {"totals.bytes_stored", "4866"},
                {"totals.loads_256bit", "150"}, {"totals.memset_calls", "absent"}, {"notes", "[]"},
                {"runs.0.ending", "'exited'"}, {"runs.1.ending", "absent"},
                {"runs.1.wall_seconds", "absent"});
}

static void test_the_traces_accesses_count_in_every_view(void **state)
{
    feed_with_encodings(*state, 33);
    ASSERT_JSON(*state, {"totals.loads", "158"}, {"totals.loads_256bit", "absent"},
                {"totals.stores_256bit", "150"}, {"functions.1.loads", "156"},
                {"blocks.1.loads", "153"}, {"threads.2.loads", "33"}, {"threads.0.loads", "103"},
                {"ranks.1.bytes_loaded", "1056"}, {"work.own.loads", "158"},
                {"modules.1.loads", "156"});
}

static void test_a_merge_lacks_what_one_trace_lacks(void **state)
{
    struct trial *trial = *state;
    feed_without_encodings(trial, (struct source_row){FED, true, true, false, true});
    ASSERT_JSON(trial, {"totals.instructions", "1619"}, {"totals.loads", "135"},
                {"totals.flops", "absent"}, {"totals.branches_taken", "124"},
                {"functions.1.flops", "absent"}, {"functions.2.name", "'seen'"},
                {"functions.2.calls", "2"}, {"functions.2.branches_not_taken", "3"},
                {"ratios.flops_per_byte", "absent"}, {"mix", "absent"}, {"blocks", "absent"},
                {"feeds", "absent"}, {"imbalance.1.counter", "'loads'"},
                {"notes", "['A trace does not tell flops, so those are left out.']"});
    assert_lacks(trial_report(trial, REPORT_TEXT, NULL), "  flops");
    assert_lacks(trial_report(trial, REPORT_TEXT, "counters"), "  flops");
    assert_contains(trial_report(trial, REPORT_CSV, "totals"), "\r\n1619,,135,172,");
    assert_contains(trial_summary(trial, report_summary),
                    "sonde: 1.62 k instructions, 3.92 kB loaded");
    choose_process(trial, 0);
    ASSERT_JSON(trial, {"totals.flops", "960"}, {"totals.memset_bytes", "40"}, {"notes", "[]"});
}

static void test_pointers_alone(void **state)
{
    struct trial *trial = *state;
    feed_without_encodings(trial, (struct source_row){FED, .has_instructions = true});
    choose_process(trial, FED);
    ASSERT_JSON(trial, {"totals", "{'instructions':10}"}, {"functions.0.calls", "absent"},
                {"lines.0.line", "10"}, {"lines.0.instructions", "10"}, {"ratios", "{}"});
    assert_int_equal(trial_try(trial, REPORT_TEXT, "mix"), -1);
    trial->options.sort = "loads";
    assert_int_equal(trial_try(trial, REPORT_TEXT, NULL), -1);
    assert_contains(trial->error.message, "cannot sort by 'loads', which the trace does not tell");
}

static void test_accesses_alone(void **state)
{
    struct trial *trial = *state;
    feed_without_encodings(trial, (struct source_row){FED, .has_accesses = true});
    choose_process(trial, FED);
    ASSERT_JSON(trial, {"totals", "{'loads':10,'stores':0,'bytes_loaded':40,'bytes_stored':0}"},
                {"functions.0.name", "'seen'"}, {"ratios", "{'bits_per_access':32.0}"});
    assert_contains(trial_report(trial, REPORT_TEXT, "functions"),
                    "  loads  share  loaded  function");
}

static void test_instructions_without_encodings_are_noted(void **state)
{
    struct trial *trial = *state;
    feed_without_encodings(trial, (struct source_row){FED, true, true, true, true});
    assert_contains(trial_report(trial, REPORT_TEXT, NULL),
                    "no encoding for 10 of the instructions");
}

static void test_damage(void **state)
{
    struct trial *trial = *state;
    feed_with_encodings(trial, 30);
    trial->draft.observed.items[0].loads = UINT64_MAX - 100;
    assert_int_equal(trial_try(trial, REPORT_JSON, NULL), -1);
    assert_contains(trial->error.message, "overflows 64 bits");
    trial->draft.observed.items[0] = (struct observed_row){FED, FED_THREAD, .taken = 1};
    assert_int_equal(trial_try(trial, REPORT_JSON, NULL), -1);
    assert_contains(trial->error.message, "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(test_encodings_that_explain_the_accesses),
        TRIAL(test_the_traces_accesses_count_in_every_view),
        TRIAL(test_a_merge_lacks_what_one_trace_lacks),
        TRIAL(test_pointers_alone),
        TRIAL(test_accesses_alone),
        TRIAL(test_instructions_without_encodings_are_noted),
        TRIAL(test_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
