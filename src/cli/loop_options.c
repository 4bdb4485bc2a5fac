#include "cli/loop_options.h"

#include <getopt.h>
#include <string.h>

#include "cli/cli.h"

static const char help[] =
    "Usage: sonde loop [OPTION...] FILE\n"
    "\n"
    "Predicts the cycles per iteration of a loop, without running it, and names its bottleneck.\n"
    "FILE is x86-64 or AArch64 assembly, a listing by objdump, an object, an executable, or\n"
    "machine code in hexadecimal; - is standard input. It takes the code between IACA, OSACA or\n"
    "llvm-mca markers, or else each innermost loop.\n"
    "\n"
    "Input:\n"
    "      --function NAME        look only in this function; NAME may have wildcards\n"
    "      --lines LIST           take these lines, such as 1,2,8-18\n"
    "      --syntax ATT|Intel     the x86 syntax, if it is guessed wrongly\n"
    "      --hex-lines            each line is a kernel, in hexadecimal\n"
    "  -b, --binary               FILE is ELF or raw machine code\n"
    "\n"
    "Prediction:\n"
    "      --arch NAME            the core, such as SKX, znver3 or neoverse-v2 (default: the "
    "host)\n"
    "      --unrolled             back-to-back copies instead of a loop\n"
    "      --fixed                give each of a micro-op's N ports 1/N of it\n"
    "      --ignore-dependencies  as if no instruction waited for another\n"
    "\n"
    "Output:\n"
    "      --json                 one JSON object a line, for each kernel\n"
    "      --tp-list              also each instruction's throughput and latency\n"
    "  -l, --list-output          the port table as a list of lists\n"
    "      --ignore-unknown       give the sums although some instructions are unknown\n"
    "  -v, --verbose              every port, chain and limit, and what the core does to each row\n"
    "  -o, --out FILE             write here instead of to standard output\n"
    "      --yaml-out FILE        also write YAML with OSACA's keys\n"
    "      --export-graph FILE    also write the dependencies as DOT; . is osaca_dg.dot\n"
    "\n"
    "Instead of predicting:\n"
    "  -m, --insert-marker        write a copy of FILE with markers around the loops\n"
    "      --list-archs           list the cores and their names\n"
    "      --db-check             count the forms that the model lacks; -v lists them\n"
    "  -V, --version              print the version\n"
    "  -h, --help                 print this help\n"
    "\n"
    "OSACA's -f, --consider-flag-deps and --lcd-timeout are accepted and change nothing: flags\n"
    "always count, and the search for dependencies needs no time limit.\n"
    "\n";

static const char examples[] = "Examples:\n"
                               "  gcc -O3 -march=native -S -o - triad.c | sonde loop -\n"
                               "  sonde loop --arch SPR --function daxpy libblas.so\n"
                               "  sonde loop --arch ZEN3 --json --hex-lines kernels.txt\n";

enum {
    ARCH = 256,
    DB_CHECK,
    EXPORT_GRAPH,
    FIXED,
    FUNCTION,
    HEX_LINES,
    IGNORE_DEPENDENCIES,
    IGNORE_UNKNOWN,
    JSON,
    LCD_TIMEOUT,
    LINES,
    LIST_ARCHS,
    ONLINE,
    SYNTAX,
    TP_LIST,
    UNROLLED,
    YAML_OUT,
};

static const struct option long_options[] = {
    {"arch", required_argument, NULL, ARCH},
    {"binary", no_argument, NULL, 'b'},
    {"consider-flag-deps", no_argument, NULL, 'f'},
    {"db-check", no_argument, NULL, DB_CHECK},
    {"export-graph", required_argument, NULL, EXPORT_GRAPH},
    {"fixed", no_argument, NULL, FIXED},
    {"function", required_argument, NULL, FUNCTION},
    {"help", no_argument, NULL, 'h'},
    {"hex-lines", no_argument, NULL, HEX_LINES},
    {"ignore-dependencies", no_argument, NULL, IGNORE_DEPENDENCIES},
    {"ignore-unknown", no_argument, NULL, IGNORE_UNKNOWN},
    {"insert-marker", no_argument, NULL, 'm'},
    {"json", no_argument, NULL, JSON},
    {"lcd-timeout", required_argument, NULL, LCD_TIMEOUT},
    {"lines", required_argument, NULL, LINES},
    {"list-archs", no_argument, NULL, LIST_ARCHS},
    {"list-output", no_argument, NULL, 'l'},
    {"online", no_argument, NULL, ONLINE},
    {"out", required_argument, NULL, 'o'},
    {"output", required_argument, NULL, 'o'},
    {"syntax", required_argument, NULL, SYNTAX},
    {"tp-list", no_argument, NULL, TP_LIST},
    {"unrolled", no_argument, NULL, UNROLLED},
    {"verbose", no_argument, NULL, 'v'},
    {"version", no_argument, NULL, 'V'},
    {"yaml-out", required_argument, NULL, YAML_OUT},
    LOOP_MEASURE_OPTIONS,
    {0},
};

#define usage_error(...) cli_usage_error(CLI_BAD_USAGE, "loop", __VA_ARGS__)

/* False if the option is no switch. */
static bool set_switch(int option, struct loop_options *options)
{
    const struct {
        int option;
        bool *value;
    } switches[] = {
        {'b', &options->request.is_binary},
        {'m', &options->inserts_markers},
        {'v', &options->is_verbose},
        {DB_CHECK, &options->checks_model},
        {FIXED, &options->prediction.fixed_ports},
        {HEX_LINES, &options->is_hex_lines},
        {IGNORE_DEPENDENCIES, &options->prediction.ignore_dependencies},
        {IGNORE_UNKNOWN, &options->ignores_unknown},
        {LIST_ARCHS, &options->lists_models},
        {TP_LIST, &options->lists_throughputs},
        {UNROLLED, &options->prediction.unrolled},
    };
    for (size_t at = 0; at < LENGTH_OF(switches); at++)
        if (switches[at].option == option)
            return *switches[at].value = true;
    return false;
}

static int set_syntax(const char *name, struct loop_request *request)
{
    if (strcasecmp(name, "att") == 0 || strcasecmp(name, "at&t") == 0)
        request->syntax = SYNTAX_ATT;
    else if (strcasecmp(name, "intel") == 0)
        request->syntax = SYNTAX_INTEL;
    else
        return usage_error("--syntax is ATT or Intel, not '%s'", name);
    return LOOP_GO_ON;
}

static int set_output(enum loop_output output, struct loop_options *options)
{
    if (options->output != LOOP_TEXT && options->output != output)
        return usage_error("choose one of --json and --list-output");
    options->output = output;
    return LOOP_GO_ON;
}

static int check_seconds(const char *text)
{
    char *end;
    strtod(text, &end);
    return *text && !*end ? LOOP_GO_ON : usage_error("--lcd-timeout takes seconds, not '%s'", text);
}

static int set_option(int option, char **argv, struct loop_options *options)
{
    struct error error;
    switch (option) {
    case ARCH:
        options->arch = optarg;
        return LOOP_GO_ON;
    case FUNCTION:
        options->request.function = optarg;
        return LOOP_GO_ON;
    case LINES:
        options->request.lines = optarg;
        return loop_check_lines(optarg, &error) ? usage_error("%s", error.message) : LOOP_GO_ON;
    case SYNTAX:
        return set_syntax(optarg, &options->request);
    case JSON:
        return set_output(LOOP_JSON, options);
    case 'l':
        return set_output(LOOP_LISTS, options);
    case 'o':
        options->output_path = optarg;
        return LOOP_GO_ON;
    case YAML_OUT:
        options->yaml_path = optarg;
        return LOOP_GO_ON;
    case EXPORT_GRAPH:
        options->graph_path = strcmp(optarg, ".") == 0 ? "osaca_dg.dot" : optarg;
        return LOOP_GO_ON;
    case 'f':
        return LOOP_GO_ON;
    case LCD_TIMEOUT:
        return check_seconds(optarg);
    case ONLINE:
        cli_message("--online is ignored: Sonde never uses the network");
        return LOOP_GO_ON;
    case 'V':
        puts("sonde " SONDE_VERSION);
        return cli_finish_output(CLI_BAD_INPUT);
    case 'h':
        printf("%s%s%s", help, loop_measure_help, examples);
        return cli_finish_output(CLI_BAD_INPUT);
    default:
        return cli_option_error(CLI_BAD_USAGE, option, argv);
    }
}

static int check_choices(const struct loop_options *options)
{
    const struct loop_request *request = &options->request;
    const char *misuse = loop_measure_misuse(&options->measure, options->arch);
    if (misuse)
        return usage_error("%s", misuse);
    if (!options->path && !options->checks_model && !options->lists_models)
        return usage_error("loop needs a file, or - for standard input");
    if (request->lines && request->function)
        return usage_error("choose one of --lines and --function");
    if (options->is_hex_lines &&
        (request->lines || request->function || request->is_binary || options->inserts_markers))
        return usage_error("--hex-lines takes every line whole, so it does not go with --lines, "
                           "--function, --binary or --insert-marker");
    if (options->inserts_markers && (options->output || options->yaml_path || options->graph_path))
        return usage_error("--insert-marker writes assembly, and no prediction in any format");
    return LOOP_GO_ON;
}

int loop_parse_options(int argc, char **argv, struct loop_options *options)
{
    for (int option; (option = getopt_long(argc, argv, ":bfhilmo:vV", long_options, NULL)) != -1;) {
        if (loop_measure_option(&options->measure, option, optarg))
            continue;
        int status = set_switch(option, options) ? LOOP_GO_ON : set_option(option, argv, options);
        if (status != LOOP_GO_ON)
            return status;
    }
    if (argc - optind > 1)
        return usage_error("loop takes one file, but '%s' is a second", argv[optind + 1]);
    options->path = argv[optind];
    bool is_piped = options->path && strcmp(options->path, "-") == 0;
    options->request.name = is_piped ? "standard input" : options->path;
    return check_choices(options);
}
