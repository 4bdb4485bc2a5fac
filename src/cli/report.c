/* sonde report: options and messages. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "analysis/choice.h"
#include "base/output_file.h"
#include "cli/cli.h"
#include "cli/report_byfl.h"
#include "cli/report_options.h"

static const char help[] =
    "Usage: sonde report [OPTION...] FILE\n"
    "Shows what a profile from 'sonde run' or 'sonde merge' holds, or converts\n"
    "a .byfl file.\n"
    "\n"
    "  --format FORMAT      text (the default), json, csv, or html (one page to send on);\n"
    "                       or another tool's: callgrind, ws (working set), spatter,\n"
    "                       gs-patterns (patterns), bbv (phases), byfl, byfl-text\n"
    "  -o, --output PATH    write there instead of to standard output; for gs-patterns\n"
    "                       and bbv, what the names of several files begin with\n"
    "  --by VIEW[,VIEW...]  what to show; without it, text gives an overview, JSON\n"
    "                       everything and CSV the functions\n"
    "  --top N|all          rows in each table (text: 10, or 25 with --by; else all)\n"
    "  --sort KEY           a counter such as flops, loads or bytes_stored; or calls,\n"
    "                       executions or name (default: instructions)\n"
    "  --exact              whole numbers in text tables, rather than 1.23 M\n"
    "  --full-names         do not shorten names and paths in text\n"
    "  --source-dir DIR     look for source files there first\n"
    "  --region-times FILE  add native times and rates to the regions; may be repeated\n"
    "  --cache-bytes SIZE   the cache whose misses the reuse views attribute (32K)\n"
    "  --machine FILE       judge loops for this machine, from 'sonde calibrate'\n"
    "  --arch ARCH          judge loops for this core, such as SPR or ZEN4\n"
    "\n"
    "Views:\n"
    "  program   totals, counters (all of them), ratios, runs, analyses, work\n"
    "  code      modules, functions, lines, source (annotated), blocks, mix, feeds\n"
    "  LLVM IR   types, vectors, terminators, uninstrumented, intrinsics, units\n"
    "  loops     verdicts, loops, loop_details, outside_loops, prediction\n"
    "  regions   regions, region_paths, region_rates\n"
    "  parallel  threads, processes, ranks, imbalance, function_imbalance\n";

static const char help_end[] =
    "\n"
    "Filters apply to every view. They may be combined and repeated.\n" FILTER_HELP "\n" BYFL_HELP
    "Examples:\n"
    "  sonde report app.sonde\n"
    "  sonde report app.sonde --by functions,lines --sort flops --top 40\n"
    "  sonde report app.sonde --by loop_details --function solve --machine node.yml\n"
    "  sonde report app.sonde --by source,mix --function 'stencil*'\n"
    "  sonde report app.sonde --by counters --region solve --rank 0\n"
    "  sonde report app.sonde --format csv --by threads -o threads.csv\n"
    "  sonde report app.sonde --format json | jq .totals.flops\n"
    "\n"
    "The exit status is 0, 1 for bad input or a failed write, or 2 for bad usage.\n";

enum {
    OPERAND = 1, /* what getopt_long returns for one, given a leading "-" */
    OPTION_FORMAT = 256,
    OPTION_BY,
    OPTION_SOURCE_DIR,
    OPTION_REGION_TIMES,
    OPTION_CACHE_BYTES,
    OPTION_ARCH,
    OPTION_MACHINE,
};

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"output", required_argument, NULL, 'o'},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"by", required_argument, NULL, OPTION_BY},
    {"source-dir", required_argument, NULL, OPTION_SOURCE_DIR},
    {"region-times", required_argument, NULL, OPTION_REGION_TIMES},
    {"cache-bytes", required_argument, NULL, OPTION_CACHE_BYTES},
    {"arch", required_argument, NULL, OPTION_ARCH},
    {"machine", required_argument, NULL, OPTION_MACHINE},
    {"m", required_argument, NULL, OPTION_MODULE}, /* it has always been short for --module */
    ROW_OPTIONS,
    BYFL_LONG_OPTIONS,
    /* So have these been, before --colsep and --exclude. */
    {"c", required_argument, NULL, OPTION_CACHE_BYTES},
    {"e", no_argument, NULL, OPTION_EXACT},
    {"ex", no_argument, NULL, OPTION_EXACT},
    {0},
};

struct request {
    struct report_options options;
    struct byfl_request byfl;
    const char *profile, *output;
    bool wants_help;
};

#define usage_error(...) cli_usage_error(CLI_BAD_USAGE, "report", __VA_ARGS__)

/* This and the functions that follow return an exit status. */
static int parse_format(const char *name, struct report_options *options)
{
    struct error error;
    return report_choose_format(options, name, &error) ? usage_error("%s", error.message) : 0;
}

static int parse_views(char *list, struct report_options *options)
{
    bool added = true;
    for (const char *name; added && (name = strsep(&list, ","));)
        added = array_push(&options->views, name);
    return cli_check_memory(added);
}

static int parse_cache_bytes(const char *text, uint64_t *bytes)
{
    struct error error;
    if (option_power_of_two(text, 1, UINT64_C(1) << 62, bytes, &error))
        return usage_error("--cache-bytes: %s", error.message);
    return 0;
}

static int take_profile(struct request *request, const char *path)
{
    if (request->profile)
        return usage_error("give one profile, not also '%s' ('sonde merge' joins several)", path);
    request->profile = path;
    return 0;
}

static int take_option(struct request *request, int option, char **argv)
{
    struct report_options *options = &request->options;
    switch (option) {
    case OPERAND:
        return take_profile(request, optarg);
    case 'h':
        request->wants_help = true;
        return 0;
    case 'o':
        request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        return 0;
    case OPTION_FORMAT:
        request->byfl.wants_sqlite = strcmp(optarg, "sqlite") == 0;
        return request->byfl.wants_sqlite ? 0 : parse_format(optarg, options);
    case OPTION_BY:
        return parse_views(optarg, options);
    case OPTION_CACHE_BYTES:
        return parse_cache_bytes(optarg, &options->cache_bytes);
    case OPTION_ARCH:
        options->arch = optarg;
        return 0;
    case OPTION_MACHINE:
        options->machine = optarg;
        return 0;
    case OPTION_SOURCE_DIR:
        options->source_dir = optarg;
        return 0;
    case OPTION_REGION_TIMES:
        return cli_check_memory(array_push(&options->region_times, optarg));
    default:
        if (option < OPTION_FORMAT && option != ':' && strchr(BYFL_SHORT_OPTIONS, option))
            return report_byfl_take_option(&request->byfl, option, optarg);
        return take_row_option(options, option, argv);
    }
}

static int parse_arguments(int argc, char **argv, struct request *request)
{
    int status = 0, option;
    optind = 0;
    while (!status &&
           (option = getopt_long(argc, argv, "-:ho:" BYFL_SHORT_OPTIONS, long_options, NULL)) != -1)
        status = take_option(request, option, argv);
    for (; !status && optind < argc; optind++)
        status = take_profile(request, argv[optind]);
    if (status || request->wants_help)
        return status;
    struct error error;
    if (report_check_options(&request->options, &error))
        return usage_error("%s", error.message);
    return 0;
}

static int write_to_file(const struct request *request)
{
    struct error error;
    if (report_check_output(request->output, request->profile, &error))
        return usage_error("%s", error.message);
    struct output_file *file = NULL;
    bool failed = output_file_open(request->output, &file, &error) ||
                  report_write(request->profile, &request->options, output_file_stream(file),
                               stderr, &error) ||
                  output_file_commit(file, &error);
    output_file_close(file);
    return failed ? cli_fail(CLI_BAD_INPUT, &error) : 0;
}

static void put_help(void)
{
    fputs(help, stdout);
    report_put_section_views(stdout);
    fputs(help_end, stdout);
}

static int carry_out(struct request *request)
{
    struct error error;
    int status = request->profile && !request->wants_help
                     ? report_byfl_convert(&request->byfl, &request->options, request->profile,
                                           request->output)
                     : -1;
    if (status >= 0)
        return status;
    if (report_takes_prefix(&request->options))
        request->options.prefix = request->output;
    if (!request->output)
        request->options.width = cli_terminal_width();
    if (request->wants_help)
        put_help();
    else if (!request->profile)
        return usage_error("no profile is given");
    else if (request->output && !request->options.prefix)
        return write_to_file(request);
    else if (report_write(request->profile, &request->options, stdout, stderr, &error))
        return cli_fail(CLI_BAD_INPUT, &error);
    return cli_finish_output(CLI_BAD_INPUT);
}

int report_command(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN);
    struct request request = {0};
    int status = parse_arguments(argc, argv, &request);
    if (status == 0)
        status = carry_out(&request);
    array_free(&request.options.views);
    array_free(&request.options.region_times);
    filter_free(&request.options.filter);
    report_byfl_free(&request.byfl);
    return status;
}
