/* The options of sonde run, and its help. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/analysis_options.h"
#include "cli/cli.h"
#include "cli/run.h"
#include "cli/run_lists.h"
#include "stream/channel.h"

enum { GO_ON = RUN_GOES_ON };

static const char help[] =
    "Usage: sonde run [OPTION...] [ANALYSIS...] [--] PROGRAM [ARG...]\n"
    "Runs PROGRAM, counts what it and its children do, and writes a profile.\n"
    "\n"
    "  -o, --output FILE        the profile; %p is the process id and %r the MPI rank\n"
    "                           (default PROGRAM.PID.sonde, or PROGRAM.JOB.RANK.sonde)\n"
    "  -q, --quiet              print no summary\n"
    "      --ranks LIST         profile only these MPI ranks, such as 0,4-7; run the rest "
    "natively\n"
    "      --no-follow          do not count children, or programs started by exec\n"
    "      --no-aslr            use the same addresses in every run\n"
    "      --snapshot-every S   write the profile so far every S seconds (default 180)\n"
    "      --no-fsgsbase        take the slower path of kernels without FSGSBASE\n"
    "      --no-tuning          use no code that is tuned for this kind of CPU\n"
    "      --all-lines          find source lines even in system libraries that barely ran\n"
    "      --save-trace FILE    also write the run as a drmemtrace file, for simulators\n"
    "\n"
    "What to count:\n"
    "      --region LIST            only inside these regions of sonde/region.h\n"
    "      --region-function LIST   only inside these functions, callees included\n"
    "      --mark-function LIST     everything, but report these functions as regions\n"
    "      --counting-off           nothing until the program calls sonde_counting_on()\n"
    "      --include-function LIST  only the code of these functions\n"
    "      --include-module LIST    only the code of these programs and libraries\n"
    "      --exclude-function LIST  all but the code of these functions\n"
    "      --exclude-module LIST    all but the code of these programs and libraries\n"
    "A LIST is names or wildcards separated by commas, or @FILE with one on each line.\n"
    "\n";

static const char help_ending[] =
    "\n"
    "Sonde ends as the program did. Its own statuses are 125 (it failed), 126 (the program cannot\n"
    "be run) and 127 (the program was not found).\n"
    "\n"
    "Examples:\n"
    "  sonde run -o gzip.sonde -- gzip -9 -k data\n"
    "  sonde run --region-function solve -- ./app input\n"
    "  sonde run --working-set --reuse --skip 1G --length 500M -- ./app input\n"
    "  mpirun -n 4 sonde run -o app.%r.sonde -- ./app\n";

enum {
    RANKS = UCHAR_MAX + 1,
    NO_FOLLOW,
    NO_ASLR,
    SNAPSHOT_EVERY,
    NO_FSGSBASE,
    NO_TUNING,
    ALL_LINES,
    REGION,
    REGION_FUNCTION,
    MARK_FUNCTION,
    COUNTING_OFF,
    SAVE_TRACE,
};

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"output", required_argument, NULL, 'o'},
    {"quiet", no_argument, NULL, 'q'},
    {"ranks", required_argument, NULL, RANKS},
    {"no-follow", no_argument, NULL, NO_FOLLOW},
    {"no-aslr", no_argument, NULL, NO_ASLR},
    {"snapshot-every", required_argument, NULL, SNAPSHOT_EVERY},
    {"no-fsgsbase", no_argument, NULL, NO_FSGSBASE},
    {"no-tuning", no_argument, NULL, NO_TUNING},
    {"all-lines", no_argument, NULL, ALL_LINES},
    {"region", required_argument, NULL, REGION},
    {"region-function", required_argument, NULL, REGION_FUNCTION},
    {"mark-function", required_argument, NULL, MARK_FUNCTION},
    {"counting-off", no_argument, NULL, COUNTING_OFF},
    CODE_LIST_OPTIONS,
    {"save-trace", required_argument, NULL, SAVE_TRACE},
    {0},
};

/* The options of the first release come first. Their abbreviations outrank later options. */
enum { FIRST_RELEASE_OPTIONS = 18 };

static int take_list(pattern_list *list)
{
    struct error error;
    return run_list_add(list, optarg, &error) ? cli_fail(RUN_FAILED, &error) : GO_ON;
}

static int take_function_regions(struct scope *scope, bool restricts)
{
    pattern_list given = {0};
    int status = take_list(&given);
    ARRAY_EACH (pattern, &given) {
        size_t length = strlen(pattern->text);
        if (status == GO_ON && (!scope_add(&scope->function_regions, pattern->text, length) ||
                                (restricts && !scope_add(&scope->regions, pattern->text, length))))
            status = cli_usage_error(RUN_FAILED, "run", "out of memory");
        free(pattern->text);
    }
    array_free(&given);
    if (status == GO_ON && scope->function_regions.count > MAX_FUNCTION_PATTERNS)
        return cli_usage_error(RUN_FAILED, "run", "at most %d names can make functions regions",
                               MAX_FUNCTION_PATTERNS);
    return status;
}

static int take_ranks(struct run *run)
{
    bool is_listed;
    if (!job_rank_is_listed(optarg, run->output.job.rank, &is_listed))
        return cli_usage_error(RUN_FAILED, "run", "--ranks takes a list such as 0,4-7, not '%s'",
                               optarg);
    if (run->output.job.rank < 0)
        return cli_usage_error(RUN_FAILED, "run", "--ranks needs a rank from mpirun or srun");
    run->runs_natively = !is_listed;
    run->is_only_rank = !strpbrk(optarg, ",-");
    return GO_ON;
}

static int take_seconds(double *seconds)
{
    char *end;
    *seconds = strtod(optarg, &end);
    if (end == optarg || *end || !(*seconds > 0))
        return cli_usage_error(RUN_FAILED, "run",
                               "--snapshot-every takes seconds above 0, not '%s'", optarg);
    return GO_ON;
}

static int take_option(struct run *run, int option, char **argv)
{
    struct supervise_options *options = &run->options;
    struct scope *scope = &options->scope;
    switch (option) {
    case 'h':
        fputs(help, stdout);
        analysis_options_print_help(stdout);
        fputs(help_ending, stdout);
        return cli_finish_output(RUN_FAILED);
    case 'o':
        run->output.pattern = optarg;
        return GO_ON;
    case 'q':
        run->is_quiet = true;
        return GO_ON;
    case NO_FOLLOW:
        options->follows_children = false;
        return GO_ON;
    case NO_ASLR:
        options->has_fixed_addresses = true;
        return GO_ON;
    case NO_FSGSBASE:
        options->avoids_fsgsbase = true;
        return GO_ON;
    case NO_TUNING:
        options->avoids_tuning = options->choice.common.avoids_tuning = true;
        return GO_ON;
    case ALL_LINES:
        scope->wants_all_lines = true;
        return GO_ON;
    case COUNTING_OFF:
        options->starts_with_counting_off = true;
        return GO_ON;
    case SAVE_TRACE:
        options->save_trace_path = optarg;
        options->choice.has_extra = true;
        return *optarg ? GO_ON : cli_usage_error(RUN_FAILED, "run", "--save-trace takes a path");
    case RANKS:
        return take_ranks(run);
    case SNAPSHOT_EVERY:
        return take_seconds(&options->snapshot_seconds);
    case REGION:
        return take_list(&scope->regions);
    case REGION_FUNCTION:
    case MARK_FUNCTION:
        return take_function_regions(scope, option == REGION_FUNCTION);
    case INCLUDE_FUNCTION ... EXCLUDE_MODULE:
        return take_list(code_list_of(scope, option));
    default:
        return cli_option_error(RUN_FAILED, option, argv);
    }
}

static bool needs_engine(int option)
{
    return option == 'h' || option == NO_ASLR || option == NO_FSGSBASE || option == SAVE_TRACE ||
           option == REGION_FUNCTION || option == MARK_FUNCTION;
}

static int refuse_option(int option)
{
    const struct option *known = long_options;
    while (known->val != option)
        known++;
    cli_message("--%s works only with 'sonde run'%s", known->name,
                option == REGION_FUNCTION || option == MARK_FUNCTION
                    ? "; mark the code with sonde/region.h instead"
                    : "");
    return RUN_FAILED;
}

int run_take_options(struct run *run, int argc, char **argv)
{
    struct option *options = analysis_options_join(long_options, FIRST_RELEASE_OPTIONS);
    if (!options)
        return cli_usage_error(RUN_FAILED, "run", "out of memory");
    struct error error;
    int status = GO_ON, option;
    while (status == GO_ON && (option = getopt_long(argc, argv, "+:ho:q", options, NULL)) != -1) {
        if (run->is_instrumented && needs_engine(option))
            status = refuse_option(option);
        else if (option < ANALYSIS_OPTION_FIRST)
            status = take_option(run, option, argv);
        else if (analysis_options_take(&run->options.choice, option, &error))
            status = cli_usage_error(RUN_FAILED, "run", "%s", error.message);
    }
    free(options);
    if (status == GO_ON && analysis_options_settle(&run->options.choice, &error))
        return cli_usage_error(RUN_FAILED, "run", "%s", error.message);
    return status;
}
