/* What all sections share, tried on one of this file's own, which takes the place of the real list.
 * It borrows the table of observed counts for its findings. */
#include <unistd.h>

#include "report/places.h"
#include "report/sections.h"
#include "trial.h"

enum { LINE_9 = 1, LINE_10 = 2, SERIES_LENGTH = 30 };

static const struct section toy_section;

struct toy {
    struct place_sums functions, lines;
    uint64_t loads, series_loads;
};

static struct toy *toy_of(const struct content *content)
{
    return section_state(content, &toy_section);
}

static int take_row(void *context, const void *data, struct error *error)
{
    const struct content *content = context;
    const struct observed_row *row = data;
    struct toy *toy = toy_of(content);
    toy->loads += row->loads;
    return place_sums_add(&toy->functions, content, row->instruction, &row->loads, error) ||
           place_sums_add(&toy->lines, content, row->instruction, &row->loads, error);
}

static int take_series_row(void *toy, const void *row, struct error *error)
{
    (void)error;
    ((struct toy *)toy)->series_loads += ((const struct observed_row *)row)->loads;
    return 0;
}

static int load(const struct content *content, void *state, struct error *error)
{
    *(struct toy *)state = (struct toy){.functions = {.grain = PER_FUNCTION, .width = 1},
                                        .lines = {.grain = PER_LINE, .width = 1}};
    return section_read(content, &toy_section, &observed_table, OF_ALL_PROCESSES, take_row,
                        (void *)content, error) ||
           section_read(content, &toy_section, &observed_table, OF_SERIES_PROCESS, take_series_row,
                        state, error);
}

static void release(void *state)
{
    place_sums_free(&((struct toy *)state)->functions);
    place_sums_free(&((struct toy *)state)->lines);
}

static void describe_facts(const struct content *content, size_t index, struct row *row)
{
    (void)index;
    row_count(row, toy_of(content)->series_loads);
    row_share(row, toy_of(content)->series_loads, toy_of(content)->loads);
    row_absent(row);
}

static const struct view facts_view = {
    "toy_facts",
    "Toy",
    (const struct view_column[]){{"size", "size", SHOW_SIZE, NULL},
                                 {"share", "share", SHOW_PERCENT, NULL},
                                 {"never", "never", SHOW_COUNT, NULL},
                                 {0}},
    .describe = describe_facts,
    .layout = LAYOUT_FIELDS,
    .in_overview = true,
};

static size_t count_series(const struct content *content)
{
    (void)content;
    return SERIES_LENGTH;
}

static void describe_value(const struct content *content, size_t index, struct row *row)
{
    (void)content;
    row_count(row, index);
    row_signed(row, (int64_t)index - 1);
}

static const struct view series_view = {
    "toy_series",
    "Series",
    (const struct view_column[]){
        {"index", "index", SHOW_ID, NULL}, {"value", "value", SHOW_COUNT, NULL}, {0}},
    .order = ORDER_SERIES,
    .row_count = count_series,
    .describe = describe_value,
    .key = "series",
    .layout = LAYOUT_VALUES,
};

static size_t count_lines(const struct content *content)
{
    return toy_of(content)->lines.instructions.count;
}

static void describe_line(const struct content *content, size_t index, struct row *row)
{
    const struct place_sums *lines = &toy_of(content)->lines;
    row_line(row, content, lines->instructions.items[index]);
    row_count(row, *place_sums_row(lines, index));
}

static bool stand_line(const struct content *content, struct standing *standing)
{
    return place_sums_stand(&toy_of(content)->lines, content, 0, standing);
}

static const struct view lines_view = {
    "toy_lines",
    "Toy lines",
    (const struct view_column[]){LINE_COLUMNS, {"bytes", "bytes", SHOW_BYTES, NULL}, {0}},
    .row_count = count_lines,
    .describe = describe_line,
    .stand = stand_line,
    .key = "lines",
};

static void describe_addition(const struct content *content, int32_t function, struct row *row)
{
    const struct toy *toy = toy_of(content);
    const uint64_t *value =
        function == NONE ? &toy->loads : place_sums_of_function(&toy->functions, function);
    row_count(row, value ? *value : 0);
}

static int write_files(const struct content *content, FILE *out, struct report_files *files,
                       struct error *error)
{
    if (!out && report_files_open(files, ".toy", &out, error))
        return -1;
    fputs("toy\n", out);
    return toy_of(content)->loads ? 0 : error_set(error, "no toys");
}

static void summarize(const struct content *content, FILE *out)
{
    (void)content;
    fputs("two\nlines\033\n", out);
}

static const struct view_column added_columns[] = {{"toys", "toys", SHOW_COUNT, NULL}, {0}};

static const struct section toy_section = {
    .analysis = "toy-box",
    .name = "toy",
    .views = (const struct view *const[]){&facts_view, &series_view, &lines_view, NULL},
    .csv_view = &series_view,
    .formats = (const struct section_format[]){{"toy-files", true, write_files}, {0}},
    .totals = {added_columns, describe_addition},
    .functions = {added_columns, describe_addition},
    .has_series = true,
    .depends_on_order = true,
    .state_size = sizeof(struct toy),
    .load = load,
    .release = release,
    .summarize = summarize,
};

const struct section *const all_sections[] = {&toy_section, NULL};

static struct profile_analysis *add_analysis(struct trial *trial, int32_t process, uint64_t length)
{
    ADD(&trial->draft.profile.analyses, process, strdup("toy-box"), 0, length, .thread_count = 1);
    return &trial->draft.profile.analyses.items[trial->draft.profile.analyses.count - 1];
}

/* Process 0 has 1536 on two lines of `kernel`, and process 1 has 4608 on the second of them. */
static struct trial *with_findings(void **state)
{
    struct trial *trial = *state;
    ADD(&trial->draft.profile.instructions, KERNEL, 0x2040, LINE_9);
    ADD(&trial->draft.profile.instructions, KERNEL, 0x2044, LINE_10);
    ADD(&trial->draft.profile.instructions, KERNEL, 0x2049, LINE_10);
    ADD(&trial->draft.observed, 0, 0, 0, .loads = 1024);
    ADD(&trial->draft.observed, 0, 1, 1, .loads = 512);
    ADD(&trial->draft.observed, 1, 2, 2, .loads = 4608);
    add_analysis(trial, 0, 1609);
    add_analysis(trial, 1, 2150);
    return trial;
}

static void test_absent_without_its_analysis(void **state)
{
    struct trial *trial = *state;
    assert_lacks(trial_report(trial, REPORT_JSON, NULL), "toy");
    assert_lacks(trial->out, "analyses");
    assert_lacks(trial_report(trial, REPORT_TEXT, NULL), "Toy");
    assert_lacks(trial_report(trial, REPORT_CSV, NULL), "estimate");
    assert_int_equal(trial_try(trial, REPORT_JSON, "toy_lines"), -1);
    assert_contains(trial->error.message, "has no results of --toy-box");
    trial->options.format_name = "toy-files";
    assert_int_equal(trial_try(trial, REPORT_OF_SECTION, NULL), -1);
    assert_contains(trial->error.message, "has no results of --toy-box");
}

static void test_json(void **state)
{
    struct trial *trial = with_findings(state);
    trial->options.top = 1;
    json_t *root = report_json(trial, NULL);
    assert_at(root, "toy.size", "1536");
    assert_at(root, "toy.share", "0.25");
    assert_at(root, "toy.never", "absent");
    assert_at(root, "toy.process", "0");
    assert_at(root, "toy.estimate", "false");
    assert_at(root, "toy.series.0", "-1");
    assert_at(root, "toy.series.29", "28");
    assert_at(root, "toy.lines",
              "[{'function':'kernel','file':'/no/such/app.c','line':10,'module':'/bin/"
              "app','bytes':5120}]");
    assert_at(root, "rows_cut.toy_lines", "1");
    assert_at(root, "totals.toys", "6144");
    assert_at(root, "functions.0.toys", "0");
    assert_at(root, "analyses.1.end", "2150");
    json_decref(root);
}

static void test_text_and_csv(void **state)
{
    struct trial *trial = with_findings(state);
    assert_contains(trial_report(trial, REPORT_TEXT, NULL),
                    "\nToy\n  size   1,536  1.50 KiB\n  share  25.0%\n");
    assert_contains(trial->out, "6,144   6.14 k\n");
    assert_lacks(trial->out, "Series");
    assert_contains(trial_report(trial, REPORT_TEXT, "toy-box"), "      0     -1\n");
    assert_contains(trial->out, "(5 more)");
    assert_contains(trial->out, "5.12 kB  app.c:10  kernel\n");
    assert_contains(trial_report(trial, REPORT_CSV, "toy"),
                    "index,value,estimate,slice,cut_short,approximate,profile_snapshot,profile_"
                    "notes\r\n0,-1,0,0,0,0,0,1\r\n");
    assert_contains(trial_summary(trial, report_summary), "sonde: two\\x0alines\\x1b\n");
}

static void test_marks_in_every_format(void **state)
{
    struct trial *trial = with_findings(state);
    struct profile_analysis *second = &trial->draft.profile.analyses.items[1];
    second->is_estimate = second->is_slice = second->is_cut_short = true;
    second->thread_count = 2;
    assert_contains(trial_report(trial, REPORT_TEXT, NULL),
                    "Toy [estimate, slice, cut short, approximate]\n");
    assert_contains(
        trial_report(trial, REPORT_JSON, NULL),
        "\"estimate\": true, \"slice\": true, \"cut_short\": true, \"approximate\": true");
    assert_contains(trial_report(trial, REPORT_CSV, "functions"), ",1,1,1,1,0,5\r\n");
    assert_contains(trial->aside, "For --toy-box: estimated from samples");
    assert_contains(trial_summary(trial, report_summary),
                    "memory ran out after 2,150 instructions of process 1");
    assert_contains(trial->out, "lines\\x1b [estimate, slice, cut short, approximate]\n");
    assert_contains(trial_report(trial, REPORT_TEXT, "totals"), "6.14 k   [estimate, slice,");
    ADD(&trial->options.filter.ranks, 0, 0);
    assert_contains(trial_report(trial, REPORT_TEXT, NULL), "\nToy\n");
    assert_lacks(trial->out, "Note");
}

static void assert_series_process(struct trial *trial, const char *expected)
{
    json_t *root = report_json(trial, "toy");
    assert_at(root, "toy.process", expected);
    json_decref(root);
}

static void test_series_follow_exec_but_not_fork(void **state)
{
    struct trial *trial = with_findings(state);
    struct profile *profile = &trial->draft.profile;
    int32_t child = draft_process(&trial->draft, 0), image = draft_process(&trial->draft, 0);
    profile->processes.items[child].parent = profile->processes.items[image].parent = 0;
    profile->processes.items[child].pid = profile->processes.items[0].pid + 100;
    profile->processes.items[image].pid = profile->processes.items[0].pid;
    add_analysis(trial, child, 90000);
    assert_series_process(trial, "0");
    assert_contains(trial->out, "--process 2 chooses the longest");
    assert_contains(trial->out, "only 3 of the 4 processes");
    struct profile_analysis *analysis = add_analysis(trial, image, 5000);
    assert_series_process(trial, "3");
    analysis->end_time = 1609;
    assert_series_process(trial, "3");
    analysis->end_time = 10;
    assert_series_process(trial, "3");
    profile->analyses.items[0].end_time = 10000001; /* too long for a wrapper */
    assert_series_process(trial, "0");
    ADD(&trial->options.filter.threads, 2, 2);
    assert_series_process(trial, "1");
    assert_contains(trial->out, "\"size\": 4608");
    assert_contains(trial->out, "--thread cannot narrow");
}

static void test_code_filters(void **state)
{
    struct trial *trial = with_findings(state);
    ADD(&trial->options.filter.functions, "main");
    assert_contains(trial_report(trial, REPORT_JSON, "toy_lines"), "\"lines\": []");
    assert_contains(trial->out, "narrow only the tables by function");
}

static void test_files_appear_only_on_success(void **state)
{
    struct trial *trial = *state;
    add_analysis(trial, 1, 5);
    assert_int_equal(report_choose_format(&trial->options, "toy-files", &trial->error), 0);
    assert_true(report_takes_prefix(&trial->options));
    draft_write(&trial->draft);
    trial->options.prefix = trial->draft.path;
    struct figure path = figure_format("%s.toy", trial->draft.path);
    assert_int_equal(trial_try(trial, REPORT_OF_SECTION, NULL), -1);
    assert_int_equal(access(path.text, F_OK), -1);
    free(trial->draft.profile.analyses.items[--trial->draft.profile.analyses.count].name);
    assert_string_equal(trial_report(with_findings(state), REPORT_OF_SECTION, NULL), "");
    assert_int_equal(access(path.text, F_OK), 0);
    trial->options.prefix = NULL;
    assert_string_equal(trial_report(trial, REPORT_OF_SECTION, NULL), "toy\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRIAL(test_absent_without_its_analysis),
        TRIAL(test_json),
        TRIAL(test_text_and_csv),
        TRIAL(test_marks_in_every_format),
        TRIAL(test_series_follow_exec_but_not_fork),
        TRIAL(test_code_filters),
        TRIAL(test_files_appear_only_on_success),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
