/* JSON, CSV and the log of region times. Expected values follow from draft/example.c. */
#include <jansson.h>

#include "isa/counters.h"
#include "trial.h"

static void test_json_rows(void **state)
{
    static const char *const cases[][2] = {
        {"format_version", "1"},
        {"snapshot", "false"},
        {"totals.instructions", "3759"},
        {"totals.flops_half", "0"},
        {"ratios.flops_per_branch", "8.0"},
        {"work.openmp.instructions", "3000"},
        {"work.mpi.flops", "0"},
        {"runs.1.command", "['./app','two words']"},
        {"runs.1.started", "'1970-01-02T00:00:00Z'"},
        {"runs.1.ending", "'exited'"},
        {"runs.1.host", "'node'"},
        {"functions.0.work", "'openmp'"},
        {"functions.0.file", "null"},
        {"functions.0.flops", "0"},
        {"functions.0.flops_double", "absent"},
        {"functions.1.name", "'kernel'"},
        {"functions.1.module", "'/bin/app'"},
        {"functions.1.file", "'/no/such/app.c'"},
        {"functions.1.line", "8"},
        {"functions.1.calls", "4"},
        {"functions.1.flops_double_256bit", "1200"},
        {"lines.3.line", "7"},
        {"lines.3.inlined", "[{'function':'axpy','file':'/no/such/app.c','line':10}]"},
        {"blocks.0.taken", "null"},
        {"blocks.1.executions", "150"},
        {"blocks.1.taken", "146"},
        {"blocks.1.disassembly.3", "{'address':'0x204d','text':'dec %rcx'}"},
        {"blocks.1.successors", "[{'block':1,'address':'0x2040','function':'kernel','count':146}]"},
        {"regions.0.name", "'halo'"},
        {"regions.0.entries", "12"},
        {"regions.0.instructions", "3252"},
        {"regions.0.exclusive.instructions", "3102"},
        {"regions.2.name", "null"},
        {"region_paths.2.path", "'solve/halo/solve'"},
        {"region_paths.2.parent", "1"},
        {"threads.1.tid", "201"},
        {"threads.1.own.instructions", "102"},
        {"processes.0.threads", "2"},
        {"ranks.1.instructions", "2150"},
        {"imbalance.1", "{'work':'all','counter':'flops','min':240,'min_rank':1,'mean':600.0,"
                        "'max':960,'max_rank':0,'imbalance':1.6000000000000001}"},
        {"imbalance.6.max", "609"},
        {"function_imbalance.0.function", "'spin'"},
        {"function_imbalance.0.max", "2000"},
        {"mix.0.opcode", "'jmp'"},
        {"mix.2.instructions", "300"},
        {"feeds.0", "{'opcode':'jmp','producers':[],'count':1500}"},
        {"rows_cut", "{}"},
    };
    json_t *root = report_json(*state, NULL);
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        assert_at(root, cases[i][0], cases[i][1]);
    json_decref(root);
}

static void test_json_breakdowns_add_up(void **state)
{
    static const char *const views[] = {"modules", "functions", "lines", "blocks",  "mix",
                                        "threads", "processes", "ranks", "regions", "region_paths"};
    json_t *root = report_json(*state, NULL);
    for (size_t view = 0; view < LENGTH_OF(views); view++) {
        for (int counter = 0; counter < COUNTER_COUNT; counter++) {
            json_int_t sum = 0;
            for (size_t i = 0; i < json_array_size(find(root, views[view])); i++) {
                json_t *row = json_array_get(find(root, views[view]), i);
                sum +=
                    json_integer_value(find(find(row, "exclusive") ?: row, counter_key(counter)));
            }
            assert_int_equal(sum,
                             json_integer_value(find(find(root, "totals"), counter_key(counter))));
        }
    }
    json_decref(root);
}

static void test_json_says_what_is_partial(void **state)
{
    struct trial *trial = *state;
    trial->draft.profile.runs.items[1].is_snapshot = true;
    ADD(&trial->draft.profile.runs.items[0].notes, strdup("Lost."));
    ADD(&trial->draft.profile.runs.items[1].notes, strdup("Lost."));
    ADD(&trial->options.filter.ranks, 0, 0);
    trial->options.top = 1;
    trial->options.sort = "calls";
    json_t *root = report_json(trial, "functions");
    assert_at(root, "snapshot", "true");
    assert_contains(json_string_value(find(root, "notes.0")), "rank 1: This is a snapshot");
    assert_at(root, "notes.1", "'Lost.'");
    assert_at(root, "filters", "{'rank':[[0,0]]}");
    assert_at(root, "rows_cut", "{'functions':3}");
    assert_at(root, "functions.0.calls", "3");
    assert_at(root, "totals.instructions", "1609");
    assert_at(root, "lines", "absent");
    json_decref(root);
}

static void test_counts_beyond_signed_integers(void **state)
{
    struct trial *trial = *state;
    trial->draft.sums.items[1].amount = UINT64_MAX;
    assert_contains(trial_report(trial, REPORT_JSON, "totals"),
                    "\"memset_bytes\": 18446744073709551615,");
    assert_contains(trial_report(trial, REPORT_CSV, "totals"), ",18446744073709551615,");
}

static void test_json_hostile_names(void **state)
{
    trial_name_everything(*state, "a\"\\\n\x1b\xff\xc3\xa9\xc2\x9b\xed\xa0\x80");
    json_t *root = report_json(*state, NULL);
    assert_no_controls(((struct trial *)*state)->out);
    assert_string_equal(json_string_value(find(root, "functions.1.name")),
                        "a\"\\\n\x1b\\xff\xc3\xa9\xc2\x9b\\xed\\xa0\\x80");
    json_decref(root);
}

/* Counts the fields of a record, and steps over it. */
static size_t count_fields(const char **text)
{
    size_t count = 1;
    bool is_quoted = false;
    for (; is_quoted || strncmp(*text, "\r\n", 2) != 0; ++*text) {
        assert_true(**text);
        is_quoted ^= **text == '"';
        count += !is_quoted && **text == ',';
    }
    *text += 2;
    return count;
}

static void test_csv_is_rectangular(void **state)
{
    static const char *const views[] = {
        "runs",  "totals",  "ratios",       "work",      "modules",           "functions",
        "lines", "blocks",  "mix",          "feeds",     "threads",           "processes",
        "ranks", "regions", "region_paths", "imbalance", "function_imbalance"};
    struct trial *trial = *state;
    trial_name_everything(trial, "=a,\"b\"\r\n\x1b");
    for (size_t i = 0; i < LENGTH_OF(views); i++) {
        const char *text = trial_report(trial, REPORT_CSV, views[i]);
        assert_no_controls(text);
        assert_no_controls(trial->aside);
        assert_null(strstr(text, "\"="));
        size_t columns = count_fields(&text);
        do
            assert_int_equal(count_fields(&text), columns);
        while (*text);
    }
}

static void test_csv_rows(void **state)
{
    struct trial *trial = *state;
    draft_rename(&trial->draft.profile.functions.items[MAIN].name, " @f(\"x\")");
    trial->draft.profile.runs.items[0].is_snapshot = true;
    const char *text = trial_report(trial, REPORT_CSV, NULL);
    assert_contains(text, "name,module,file,line,symbol,address,work,calls,instructions,flops,");
    assert_contains(text, "\nkernel,/bin/app,/no/such/app.c,8,,0x2000,own,4,753,1200,153,150,");
    assert_contains(text, "\n\"' @f(\"\"x\"\")\",/bin/app,");
    assert_contains(text, ",profile_snapshot,profile_notes\r\n");
    assert_contains(text, ",1,1\r\n");
    assert_contains(trial->aside, "sonde: note: rank 0: This is a snapshot");
}

static int try_times(struct trial *trial, const char *content)
{
    char *path = draft_put_file(&trial->draft, "times", content);
    trial->options.region_times.count = 0;
    ADD(&trial->options.region_times, path);
    int result = trial_try(trial, REPORT_JSON, "regions");
    free(path);
    return result;
}

static void test_region_times(void **state)
{
    static const char *const logs[] = {
        "# comment\n0.25\t2\tsolve\n0.5\t3\tsolve\n",
        "\xef\xbb\xbf"
        "0.5\t3\tsolve\r\n\r\n0.25\t2\tsolve",
        "Times of run 3\nSeconds  Entries  Name\n  5e-1   5   solve  \n",
    };
    struct trial *trial = *state;
    for (size_t i = 0; i < LENGTH_OF(logs); i++) {
        assert_int_equal(try_times(trial, logs[i]), 0);
        json_t *root = json_loads(trial->out, 0, NULL);
        assert_at(root, "notes", "[]");
        assert_at(root, "regions.0.native_seconds", "null");
        assert_at(root, "regions.1.native_seconds", "0.5");
        assert_at(root, "regions.1.flops_per_second", "2400.0");
        assert_at(root, "regions.1.bytes_per_second", "19248.0"); /* 150 x 64 + 3 x 8 bytes */
        json_decref(root);
    }
    assert_int_equal(try_times(trial, "0\t1\tsolve\n1\t1\ttwo words\n"), 0);
    assert_contains(trial->out, "\"native_seconds\": 0.0, \"flops_per_second\": null");
    assert_contains(trial->out, "Region 'two words' has a native time but is not in the profile");
    assert_contains(trial->out, "differ (1 natively, 5 here)");
}

static void test_ambiguous_region_times(void **state)
{
    static const char *const cases[][2] = {
        {"0,5\t1\tsolve\n", "times:1: '0,5' is not a number of seconds"},
        {"-1\t1\tsolve\n", "times:1: '-1'"},
        {"nan\t1\tsolve\n", "times:1: 'nan'"},
        {"1e999\t1\tsolve\n", "times:1: '1e999'"},
        {"1\t1\tsolve\nhalo\n", "times:2: 'halo'"},
        {"\n1\t1.5\tsolve\n", "times:2: '1.5' is not a count"},
        {"1\t99999999999999999999\tsolve\n", "is not a count"},
        {"1\t1\n", "times:1: the region's name is missing"},
        {"entries\tseconds\tname\n1\t2\tsolve\n", "times:1: the columns must be"},
        {"1\t1\tsolve\r1\t1\thalo\r", "times:1: lines must end"},
        {"1\t1\tsolve\tchecked\n", "times:1: there are more than three columns"},
        {"\"1\"\t\"1\"\t\"solve\"\n", "times:1: fields must not be in quotes"},
        {"# nothing\n", "no line has the form"},
    };
    struct trial *trial = *state;
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        assert_int_equal(try_times(trial, cases[i][0]), -1);
        assert_contains(trial->error.message, cases[i][1]);
        assert_string_equal(trial->out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(test_json_rows),
        TRIAL(test_json_breakdowns_add_up),
        TRIAL(test_json_says_what_is_partial),
        TRIAL(test_counts_beyond_signed_integers),
        TRIAL(test_json_hostile_names),
        TRIAL(test_csv_is_rectangular),
        TRIAL(test_csv_rows),
        TRIAL(test_region_times),
        TRIAL(test_ambiguous_region_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
