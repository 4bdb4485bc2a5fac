/* Text and the summaries. Expected values follow from draft/example.c. */
#include <sys/stat.h>

#include "report/figure.h"
#include "report/printable.h"
#include "trial.h"

static const char *const views[] = {
    NULL,     "runs",    "counters",     "modules",   "functions",         "lines",
    "source", "blocks",  "mix",          "feeds",     "threads",           "processes",
    "ranks",  "regions", "region_paths", "imbalance", "function_imbalance"};

static void test_figures(void **state)
{
    (void)state;
    assert_string_equal(figure_exact(999).text, "999");
    assert_string_equal(figure_exact(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(figure_scaled(999, "").text, "999");
    assert_string_equal(figure_scaled(12, "B").text, "12 B");
    assert_string_equal(figure_scaled(9996, "").text, "10.0 k");
    assert_string_equal(figure_scaled(999499, "B").text, "999 kB");
    assert_string_equal(figure_scaled(999500, "B").text, "1.00 MB");
    assert_string_equal(figure_scaled((double)UINT64_MAX, "").text, "18.4 E");
    assert_string_equal(figure_scaled(1e30, "").text, "1000000000000 E");
    assert_string_equal(figure_share(1, 3).text, "33.3%");
    assert_string_equal(figure_share(1, 10000).text, "<0.1%");
    assert_string_equal(figure_share(9999, 10000).text, ">99.9%");
    assert_string_equal(figure_share(0, 0).text, "0%");
    assert_string_equal(figure_seconds(0.0123).text, "12.3 ms");
}

static void assert_shortened(void (*shorten)(char *, size_t), const char *text, size_t width,
                             const char *expected)
{
    char *copy = strdup(text);
    shorten(copy, width);
    assert_string_equal(copy, expected);
    free(copy);
}

static void test_shortening(void **state)
{
    (void)state;
    const char *name = "physics::mesh::Grid<std::vector<double>>::apply(Field const&, int) const";
    assert_shortened(shorten_name, name, 72, name);
    assert_shortened(shorten_name, name, 60,
                     "physics::mesh::Grid<std::vector<double>>::apply(...) const");
    assert_shortened(shorten_name, name, 45, "physics::mesh::Grid<...>::apply(...) const");
    assert_shortened(shorten_name, name, 32, "physics::mesh::Grid<...>::apply");
    assert_shortened(shorten_name, name, 30, "physics::mesh::Grid::apply");
    assert_shortened(shorten_name, name, 12, "Grid::apply");
    assert_shortened(shorten_name, "std::operator<< <std::char_traits<char>>(ostream&)", 30,
                     "std::operator<< <...>(...)");
    assert_shortened(shorten_name, "abcdefghijklmnopqrstuvwxyz", 11, "abcd...wxyz");
    assert_shortened(shorten_path, "/usr/lib/libc.so.6", 13, ".../libc.so.6");
    assert_shortened(shorten_end, "日本語の長い名前", 8, "日本...");
    assert_int_equal(printable_width("e\xcc\x81日"), 3);
}

static void test_functions_table(void **state)
{
    struct trial *trial = *state;
    trial->options.top = 1;
    assert_contains(trial_report(trial, REPORT_TEXT, "functions"),
                    "Functions: own work\n"
                    "  instr  share   flops   loaded   stored  calls  function  module\n"
                    "    753  20.0%  1.20 k  4.82 kB  4.80 kB      4  kernel    app\n"
                    "      6   0.2%       0     16 B     66 B         (2 more)\n"
                    "\n"
                    "Functions: MPI and OpenMP run-times\n"
                    "   instr  share  flops  loaded  stored  calls  function  module\n"
                    "  3.00 k  79.8%      0       0       0      0  spin      libgomp.so.1\n");
    trial->options.sort = "stores";
    trial->options.exact = true;
    assert_contains(trial_report(trial, REPORT_TEXT, "functions"),
                    "  stores  share  instr  flops  loaded  stored  calls  function  module\n"
                    "     150  74.3%    753  1,200   4,824   4,800      4  kernel    app\n");
}

static void test_ties_go_by_name(void **state)
{
    struct trial *trial = *state;
    draft_rename(&trial->draft.profile.functions.items[MAIN].name, "zeta");
    trial->options.sort = "flops";
    const char *text = trial_report(trial, REPORT_TEXT, "functions");
    assert_contains(strstr(text, "memset"), "zeta");
}

static void test_default_report(void **state)
{
    struct trial *trial = *state;
    struct profile *profile = &trial->draft.profile;
    profile->runs.items[0].instructions_left_out = 1234;
    profile->processes.items[1].ending = PROFILE_KILLED;
    profile->processes.items[1].status = 11;
    const char *text = trial_report(trial, REPORT_TEXT, NULL);
    assert_contains(text, "Command   ./app 'two words'\n");
    assert_contains(text, "Ending    rank 1 was killed by signal 11");
    assert_contains(text, "Note      1,234 instructions were left out");
    assert_contains(text, "  instructions       3,759   3.76 k\n");
    assert_contains(text, "    double, 256-bit  1,200   1.20 k  100%\n");
    assert_contains(text, "in axpy, inlined at app.c:10\n");
    assert_contains(text, "solve/halo/solve\n");
    assert_contains(text, "\nThreads\n");
    assert_null(strstr(text, "\nProcesses\n"));
}

static void test_hostile_names(void **state)
{
    struct trial *trial = *state;
    trial_name_everything(trial, "a\x1b[2J\r\n\t\xc2\x9b\xff%s");
    for (size_t i = 0; i < LENGTH_OF(views); i++) {
        assert_no_controls(trial_report(trial, REPORT_TEXT, views[i]));
        assert_null(strpbrk(trial->out, "\r\xff"));
    }
    assert_no_controls(trial_summary(trial, report_summary));
    assert_contains(trial->out, "note: rank 0: a\\x1b[2J\\x0d\\x0a\\x09\\xc2\\x9b\\xff%s\n");
}

static void test_long_names_fit_the_page(void **state)
{
    struct trial *trial = *state;
    char name[1024], *end = name;
    for (int i = 0; i < 30; i++)
        end = stpcpy(end, "größe::日本<int, long> ");
    trial_name_everything(trial, name);
    for (size_t i = 0; i < LENGTH_OF(views); i++) {
        trial_report(trial, REPORT_TEXT, views[i]);
        for (char *rest = trial->out, *line; (line = strsep(&rest, "\n"));)
            if (printable_width(line) > 100)
                fail_msg("too wide: %s", line);
    }
}

static void test_tiles_are_marked_as_upper_bounds(void **state)
{
    struct trial *trial = *state;
    assert_null(strstr(trial_report(trial, REPORT_TEXT, NULL), "upper bounds"));
    int32_t block =
        draft_block(&trial->draft, KERNEL, "c4e26a5cc1", (int32_t[]){NONE}); /* tdpbf16ps */
    ADD(&trial->draft.executions, .thread = 0, .region = NONE, .block = block, .count = 1);
    assert_contains(trial_report(trial, REPORT_TEXT, NULL), "upper bounds");
}

static void test_annotated_source(void **state)
{
    struct trial *trial = *state;
    assert_contains(trial_report(trial, REPORT_TEXT, "source"),
                    "/no/such/app.c: 16.0% of instructions\n  Not shown: No such file");
    assert_contains(trial->out, "(see --by modules): 80.0% of instructions\n");

    free(draft_put_file(&trial->draft, "app.c",
                        "\xef\xbb\xbfone\r\n\ttwo\r\nthree\n4\n5\n6\n7\n8\nnine\x1b\n"));
    trial->options.source_dir = trial->draft.folder;
    assert_contains(trial_report(trial, REPORT_TEXT, "source"),
                    "  instr  share  flops   loaded   stored  line\n"
                    "                                            1  one\n"
                    "      2   0.1%      0        0     16 B     2      two\n"
                    "                                            3  three\n"
                    "                                            4  4\n"
                    "                                          ...\n"
                    "                                            7  7\n"
                    "                                            8  8\n"
                    "    300   8.0%      0        0        0     9  nine\\x1b\n"
                    "    300   8.0%      0  4.80 kB  4.80 kB    10  (past the end of the file)\n");
    assert_null(strstr(trial->out, "Warning"));

    trial->draft.profile.files.items[0].modified = 1;
    assert_contains(trial_report(trial, REPORT_TEXT, "source"), "may have been edited");
    trial->draft.profile.files.items[0].bytes = 1;
    assert_contains(trial_report(trial, REPORT_TEXT, "source"), "edited since the run");
}

static void test_long_source_lines_wrap(void **state)
{
    struct trial *trial = *state;
    free(draft_put_file(&trial->draft, "app.c",
                        "out[i][j] = 0.25 * (in[i - 1][j] + in[i + 1][j] + in[i][j - 1] + x);\n"));
    trial->options.source_dir = trial->draft.folder;
    assert_contains(trial_report(trial, REPORT_TEXT, "source"),
                    " 1  out[i][j] = 0.25 * (in[i - 1][j] + in[i + 1][j] +\n"
                    "                                                       in[i][j - 1] + x);\n");
}

static void test_default_report_without_lines(void **state)
{
    struct trial *trial = *state;
    for (int i = 0; i < 5; i++)
        trial->draft.profile.blocks.items[LOOP_BLOCK].locations[i] = NONE;
    assert_contains(trial_report(trial, REPORT_TEXT, NULL),
                    "99.7% of the program's instructions have no line number");
    assert_contains(trial_report(trial, REPORT_TEXT, "lines"), "(unknown)  kernel\n");
}

static void test_source_that_is_a_fifo(void **state)
{
    struct trial *trial = *state;
    char *path = draft_put_file(&trial->draft, "fifo", "");
    assert_int_equal(remove(path), 0);
    assert_int_equal(mkfifo(path, 0600), 0);
    draft_rename(&trial->draft.profile.files.items[0].path, path);
    assert_contains(trial_report(trial, REPORT_TEXT, "source"), "Not a regular file");
    free(path);
}

static void test_summary(void **state)
{
    struct trial *trial = *state;
    assert_contains(trial_summary(trial, report_summary),
                    "sonde: 3.76 k instructions, 1.20 k flops, 4.84 kB loaded, 4.87 kB stored over "
                    "2 runs\n"
                    "sonde: instructions: own work 759 (20.2%), OpenMP run-time 3.00 k (79.8%)\n"
                    "sonde: top: kernel 20.0%, memset 0.1%, main 0.1%\n"
                    "sonde: for more: sonde report /tmp/");
    assert_contains(
        trial_summary(trial, report_ranks_summary),
        "sonde: instructions: min 1.61 k (rank 0), mean 1.88 k, max 2.15 k (rank 1), imbalance "
        "1.14\n"
        "sonde: own instructions: min 150 (rank 1), mean 380, max 609 (rank 0), imbalance 1.60\n");
}

static void test_ending_follows_exec_but_not_fork(void **state)
{
    struct trial *trial = *state;
    int32_t forked = draft_process(&trial->draft, 0), replaced = draft_process(&trial->draft, 0);
    struct profile_process *processes = trial->draft.profile.processes.items;
    processes[0].ending = PROFILE_EXEC;
    processes[forked].parent = processes[replaced].parent = 0;
    processes[forked].status = 9;
    processes[replaced].pid = processes[0].pid;
    assert_null(strstr(trial_summary(trial, report_summary), "status"));
    processes[replaced].status = 3;
    assert_contains(trial_summary(trial, report_summary), "sonde: rank 0 exited with status 3\n");
}

static void test_profile_without_counts(void **state)
{
    struct trial *trial = *state;
    draft_free(&trial->draft);
    draft_process(&trial->draft, draft_run(&trial->draft, NONE));
    for (size_t i = 0; i < LENGTH_OF(views); i++)
        assert_null(strstr(trial_report(trial, REPORT_TEXT, views[i]), "nan"));
    assert_contains(trial_report(trial, REPORT_JSON, NULL), "\"functions\": [],");
    assert_contains(trial_summary(trial, report_summary), "sonde: 0 instructions");
}

static void test_bad_options(void **state)
{
    struct trial *trial = *state;
    assert_int_equal(trial_try(trial, REPORT_TEXT, "funktions"), -1);
    assert_contains(trial->error.message, "'funktions'");
    assert_int_equal(trial_try(trial, REPORT_CSV, "source"), -1);
    trial->options.sort = "speed";
    assert_int_equal(trial_try(trial, REPORT_TEXT, NULL), -1);
    assert_contains(trial->error.message, "'speed'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_figures),
        cmocka_unit_test(test_shortening),
        TRIAL(test_functions_table),
        TRIAL(test_ties_go_by_name),
        TRIAL(test_default_report),
        TRIAL(test_hostile_names),
        TRIAL(test_long_names_fit_the_page),
        TRIAL(test_tiles_are_marked_as_upper_bounds),
        TRIAL(test_annotated_source),
        TRIAL(test_source_that_is_a_fifo),
        TRIAL(test_summary),
        TRIAL(test_ending_follows_exec_but_not_fork),
        TRIAL(test_profile_without_counts),
        TRIAL(test_long_source_lines_wrap),
        TRIAL(test_default_report_without_lines),
        TRIAL(test_bad_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
