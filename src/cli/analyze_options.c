#include "cli/analyze_options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/analysis_options.h"
#include "cli/cli.h"
#include "cli/run_job.h"
#include "cli/run_lists.h"

static const char help[] =
    "Usage: sonde analyze [OPTION...] [ANALYSIS...] TRACE\n"
    "Reads a trace, counts and analyses it, and writes a profile. TRACE is a file, plain or\n"
    "compressed; a folder of drmemtrace files; or - for standard input.\n"
    "\n"
    "  -o, --output FILE        the profile; %p is the process id (default TRACE.PID.sonde)\n"
    "  -q, --quiet              print no summary\n"
    "      --format FORMAT      drmemtrace, pin, nvbit, lackey, or ips for a list of hexadecimal\n"
    "                           instruction pointers (default auto)\n"
    "      --binary ELF         take symbols from this program or library; may be repeated\n"
    "      --load-address HEX   where the last --binary starts in memory, as in /proc/PID/maps\n"
    "                           (default: as linked, or as the trace's encodings show)\n"
    "      --keep-partial       if the trace is cut off or corrupt, analyse what comes before\n"
    "      --no-tuning          use only the plain, portable code\n"
    "      --all-lines          find source lines even in system libraries that barely ran\n"
    "\n"
    "What to count:\n"
    "      --include-function LIST  only the code of these functions\n"
    "      --include-module LIST    only the code of these programs and libraries\n"
    "      --exclude-function LIST  all but the code of these functions\n"
    "      --exclude-module LIST    all but the code of these programs and libraries\n"
    "A LIST is names or wildcards separated by commas, or @FILE with one on each line.\n"
    "\n";

static const char help_ending[] =
    "\n"
    "Examples:\n"
    "  sonde analyze --reuse -o app.sonde drmemtrace.app.1234.5678.dir\n"
    "  sonde analyze --patterns --binary ./app --load-address 555555554000 roitrace.bin.gz\n"
    "  valgrind --tool=lackey --trace-mem=yes --log-fd=3 ./app 3>&1 >&2 | sonde analyze --all -\n";

enum {
    FORMAT = UCHAR_MAX + 1,
    BINARY,
    LOAD_ADDRESS,
    KEEP_PARTIAL,
    NO_TUNING,
    ALL_LINES,
};

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"output", required_argument, NULL, 'o'},
    {"quiet", no_argument, NULL, 'q'},
    {"format", required_argument, NULL, FORMAT},
    {"binary", required_argument, NULL, BINARY},
    {"load-address", required_argument, NULL, LOAD_ADDRESS},
    {"keep-partial", no_argument, NULL, KEEP_PARTIAL},
    {"no-tuning", no_argument, NULL, NO_TUNING},
    {"all-lines", no_argument, NULL, ALL_LINES},
    CODE_LIST_OPTIONS,
    {0},
};

#define refuse(...) cli_usage_error(CLI_BAD_USAGE, "analyze", __VA_ARGS__)

static int take_format(struct analyze_options *options)
{
    struct error error;
    int format;
    if (option_word(optarg, import_format_names, &format, &error))
        return refuse("--format: %s", error.message);
    options->import.format = format;
    return ANALYZE_GO_ON;
}

/* The first binary may come after its load address. */
static int take_binary(struct analyze_options *options)
{
    if (options->binaries.count == 1 && !options->binaries.items[0].path)
        options->binaries.items[0].path = optarg;
    else if (!array_push(&options->binaries, (struct binary_option){optarg, FEED_AS_LINKED}))
        return refuse("out of memory");
    return ANALYZE_GO_ON;
}

static int take_load_address(struct analyze_options *options)
{
    char *end;
    errno = 0;
    uint64_t address = strtoull(optarg, &end, 16);
    if (!isxdigit((unsigned char)*optarg) || *end || errno || address == FEED_AS_LINKED)
        return refuse("--load-address takes a hexadecimal address, not '%s'", optarg);
    if (!options->binaries.count &&
        !array_push(&options->binaries, (struct binary_option){NULL, FEED_AS_LINKED}))
        return refuse("out of memory");
    struct binary_option *binary = &options->binaries.items[options->binaries.count - 1];
    if (binary->load_address != FEED_AS_LINKED)
        return refuse("each --load-address goes after a --binary of its own");
    binary->load_address = address;
    return ANALYZE_GO_ON;
}

static int take_list(pattern_list *list)
{
    struct error error;
    return run_list_add(list, optarg, &error) ? cli_fail(CLI_BAD_INPUT, &error) : ANALYZE_GO_ON;
}

static int take_option(struct analyze_options *options, int option, char **argv)
{
    switch (option) {
    case 'h':
        fputs(help, stdout);
        analysis_options_print_help(stdout);
        fputs(help_ending, stdout);
        return cli_finish_output(CLI_BAD_INPUT);
    case 'o':
        options->output_pattern = optarg;
        return ANALYZE_GO_ON;
    case 'q':
        options->is_quiet = true;
        return ANALYZE_GO_ON;
    case KEEP_PARTIAL:
        options->import.keeps_partial = true;
        return ANALYZE_GO_ON;
    case NO_TUNING:
        options->choice.common.avoids_tuning = true;
        return ANALYZE_GO_ON;
    case ALL_LINES:
        options->scope.wants_all_lines = true;
        return ANALYZE_GO_ON;
    case FORMAT:
        return take_format(options);
    case BINARY:
        return take_binary(options);
    case LOAD_ADDRESS:
        return take_load_address(options);
    case INCLUDE_FUNCTION ... EXCLUDE_MODULE:
        return take_list(code_list_of(&options->scope, option));
    default:
        return cli_option_error(CLI_BAD_USAGE, option, argv);
    }
}

static int take_options(struct analyze_options *options, int argc, char **argv)
{
    struct option *all = analysis_options_join(long_options, 0);
    if (!all)
        return refuse("out of memory");
    struct error error;
    int status = ANALYZE_GO_ON, option;
    while (status == ANALYZE_GO_ON &&
           (option = getopt_long(argc, argv, ":ho:q", all, NULL)) != -1) {
        if (option < ANALYSIS_OPTION_FIRST)
            status = take_option(options, option, argv);
        else if (analysis_options_take(&options->choice, option, &error))
            status = refuse("%s", error.message);
    }
    free(all);
    return status;
}

/* What the profile is named after: "a.trace.gz" and "a.dir/" stand for themselves. */
static void name_trace(const char *path, char name[NAME_MAX + 1])
{
    snprintf(name, NAME_MAX + 1, "trace");
    size_t end = strlen(path), start;
    while (end && path[end - 1] == '/')
        end--;
    for (start = end; start && path[start - 1] != '/';)
        start--;
    if (strspn(path + start, "-.") < end - start)
        snprintf(name, NAME_MAX + 1, "%.*s", (int)(end - start), path + start);
}

static bool is_same_file(const struct stat *output, const char *path)
{
    struct stat input;
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) == 0 &&
           input.st_dev == output->st_dev && input.st_ino == output->st_ino;
}

static int name_output(struct analyze_options *options)
{
    char name[NAME_MAX + 1];
    name_trace(options->import.path, name);
    struct output_name output = {options->output_pattern, name, job_from_environment(getppid())};
    if (!output_name_expand(&output, getpid(), options->output))
        return refuse("-o takes a path in which %% is followed by p, r or %%");
    struct stat status;
    if (stat(options->output, &status) != 0 || !S_ISREG(status.st_mode))
        return ANALYZE_GO_ON;
    if (is_same_file(&status, options->import.path))
        return refuse("the profile would overwrite the trace %s", options->output);
    ARRAY_EACH (binary, &options->binaries)
        if (is_same_file(&status, binary->path))
            return refuse("the profile would overwrite the binary %s", options->output);
    return ANALYZE_GO_ON;
}

int analyze_options_parse(struct analyze_options *options, int argc, char **argv)
{
    struct error error;
    int status = take_options(options, argc, argv);
    if (status != ANALYZE_GO_ON)
        return status;
    if (optind == argc)
        return refuse("analyze needs a trace, or - for standard input");
    if (optind < argc - 1)
        return refuse(
            "analyze takes one trace; for the files of several threads, give their folder");
    if (options->binaries.count && !options->binaries.items[0].path)
        return refuse("--load-address needs a --binary");
    if (options->choice.slice.region)
        return refuse("a trace has no regions; slice it with --skip and --length");
    if (analysis_options_settle(&options->choice, &error))
        return refuse("%s", error.message);
    options->import.path = argv[optind];
    return name_output(options);
}

void analyze_options_free(struct analyze_options *options)
{
    choice_free(&options->choice);
    scope_free(&options->scope);
    array_free(&options->binaries);
}
