/* sonde diff: options and messages. */
#include "report/diff/diff.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "analysis/choice.h"
#include "base/output_file.h"
#include "cli/cli.h"
#include "cli/report_options.h"

static const char help[] =
    "Usage: sonde diff [OPTION...] A B\n"
    "Shows how the counts changed from profile A to profile B, by function and by loop.\n"
    "\n"
    "Options:\n"
    "  --format FORMAT    text (the default), json or csv\n"
    "  -o, --output PATH  write there instead of to standard output\n"
    "  --top N|all        rows in each table (text: 10; else all)\n"
    "  --sort KEY         the counter whose change orders the rows, or calls or iterations\n"
    "                     (default: instructions)\n"
    "  --exact            whole numbers in text tables, rather than 1.23 M\n"
    "  --full-names       do not shorten names and paths in text\n"
    "  --mix-levels       compare a profile from 'sonde cc' with one from 'sonde run'\n"
    "  -h, --help         print this help\n"
    "\n"
    "Thresholds:\n"
    "  --threshold [KEY=]LIMIT           how much the total may grow: a share such as 2%, or a\n"
    "                                    count such as 0 or 5M; KEY is as for --sort\n"
    "  --function-threshold [KEY=]LIMIT  the same for each function\n"
    "  --loop-threshold [KEY=]LIMIT      the same for each loop\n"
    "  --either-way                      shrinking counts as well as growing\n"
    "  --ignore-below SHARE              a function or loop passes a threshold in % unless it\n"
    "                                    changed by more than this share of A's total (0.1%)\n"
    "\n"
    "Filters apply to both profiles. They and the thresholds may be combined and "
    "repeated.\n" FILTER_HELP "\n"
    "Examples:\n"
    "  sonde diff before.sonde after.sonde\n"
    "  sonde diff --threshold 2% --loop-threshold bytes_loaded=10% main.sonde branch.sonde\n"
    "  sonde diff --threshold flops=0 --either-way --region solve old.sonde new.sonde\n"
    "\n"
    "The exit status is 0, 1 for bad input, 2 for bad usage, or 3 if a change is past a "
    "threshold.\n";

enum { OVER_LIMIT = 3 };

enum {
    OPERAND = 1,
    OPTION_FORMAT = 256,
    OPTION_MIX_LEVELS,
    OPTION_EITHER_WAY,
    OPTION_IGNORE_BELOW,
    OPTION_THRESHOLD, /* plus the scope */
};

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"output", required_argument, NULL, 'o'},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"mix-levels", no_argument, NULL, OPTION_MIX_LEVELS},
    {"either-way", no_argument, NULL, OPTION_EITHER_WAY},
    {"ignore-below", required_argument, NULL, OPTION_IGNORE_BELOW},
    {"threshold", required_argument, NULL, OPTION_THRESHOLD + DIFF_TOTALS},
    {"function-threshold", required_argument, NULL, OPTION_THRESHOLD + DIFF_FUNCTIONS},
    {"loop-threshold", required_argument, NULL, OPTION_THRESHOLD + DIFF_LOOPS},
    ROW_OPTIONS,
    {0},
};

struct request {
    struct diff_options options;
    const char *paths[2], *output;
    size_t path_count;
    bool wants_help;
};

#define usage_error(...) cli_usage_error(CLI_BAD_USAGE, "diff", __VA_ARGS__)

static bool parse_share(const char *text, uint64_t *share)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || strcmp(end + strspn(end, " "), "%") != 0 ||
        !(percent >= 0 && percent <= 1e9))
        return false;
    *share = (uint64_t)llround(percent / 100 * DIFF_WHOLE);
    return true;
}

/* This and the functions that follow return an exit status. */
static int parse_limit(enum diff_scope scope, char *text, struct diff_options *options)
{
    struct diff_limit limit = {scope, strchr(text, '=') ? strsep(&text, "=") : "instructions", 0,
                               strchr(text, '%')};
    struct error error;
    if (limit.is_relative ? !parse_share(text, &limit.amount)
                          : option_count(text, 0, UINT64_MAX, &limit.amount, &error))
        return usage_error("a threshold is a share such as 2.5%% or a count such as 1000, not '%s'",
                           text);
    return cli_check_memory(array_push(&options->limits, limit));
}

static int parse_format(const char *name, struct report_options *options)
{
    struct error error;
    if (report_choose_format(options, name, &error) || options->format > REPORT_CSV)
        return usage_error("--format takes text, json or csv, not '%s'", name);
    return 0;
}

static int take_path(struct request *request, const char *path)
{
    if (request->path_count == 2)
        return usage_error("give two profiles, not also '%s'", path);
    request->paths[request->path_count++] = path;
    return 0;
}

static int take_option(struct request *request, int option, char **argv)
{
    struct diff_options *options = &request->options;
    switch (option) {
    case OPERAND:
        return take_path(request, optarg);
    case 'h':
        request->wants_help = true;
        return 0;
    case 'o':
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return 0;
    case OPTION_FORMAT:
        return parse_format(optarg, &options->report);
    case OPTION_MIX_LEVELS:
        options->mixes_levels = true;
        return 0;
    case OPTION_EITHER_WAY:
        options->limits_decreases = true;
        return 0;
    case OPTION_IGNORE_BELOW:
        return parse_share(strcmp(optarg, "0") == 0 ? "0%" : optarg, &options->ignored_share)
                   ? 0
                   : usage_error("--ignore-below takes a share such as 0.5%%, not '%s'", optarg);
    case OPTION_THRESHOLD + DIFF_TOTALS... OPTION_THRESHOLD + DIFF_LOOPS:
        return parse_limit(option - OPTION_THRESHOLD, optarg, options);
    default:
        return take_row_option(&options->report, option, argv);
    }
}

static int parse_arguments(int argc, char **argv, struct request *request)
{
    int status = 0, option;
    optind = 0;
    while (!status && (option = getopt_long(argc, argv, "-:ho:", long_options, NULL)) != -1)
        status = take_option(request, option, argv);
    for (; !status && optind < argc; optind++)
        status = take_path(request, argv[optind]);
    if (status || request->wants_help)
        return status;
    struct error error;
    if (diff_check_options(&request->options, &error))
        return usage_error("%s", error.message);
    if (request->path_count < 2)
        return usage_error("diff needs two profiles");
    for (size_t side = 0; side < 2 && request->output; side++)
        if (report_check_output(request->output, request->paths[side], &error))
            return usage_error("%s", error.message);
    return 0;
}

static int carry_out(struct request *request)
{
    if (request->wants_help) {
        fputs(help, stdout);
        return cli_finish_output(CLI_BAD_INPUT);
    }
    request->options.report.width = request->output ? 0 : cli_terminal_width();
    struct error error;
    struct output_file *file = NULL;
    bool is_over_limit = false;
    bool failed =
        (request->output && output_file_open(request->output, &file, &error)) ||
        diff_write(request->paths, &request->options, file ? output_file_stream(file) : stdout,
                   stderr, &is_over_limit, &error) ||
        (file && output_file_commit(file, &error));
    output_file_close(file);
    if (failed)
        return cli_fail(CLI_BAD_INPUT, &error);
    return cli_finish_output(CLI_BAD_INPUT) ?: is_over_limit ? OVER_LIMIT : 0;
}

int diff_command(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN);
    struct request request = {.options.ignored_share = DIFF_WHOLE / 1000};
    int status = parse_arguments(argc, argv, &request);
    if (status == 0)
        status = carry_out(&request);
    array_free(&request.options.limits);
    filter_free(&request.options.report.filter);
    return status;
}
