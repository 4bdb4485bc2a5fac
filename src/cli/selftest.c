#include "selftest/selftest.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

static const char help[] =
    "Usage: sonde selftest [OPTION...]\n"
    "\n"
    "Checks this installation on this machine. It runs small programs whose counts were derived\n"
    "by hand, and compares. Those that need instructions which this CPU lacks are skipped.\n"
    "\n"
    "Options:\n"
    "  -v, --verbose  a line for each case, rather than for each group\n"
    "  -q, --quiet    print only the failures\n"
    "  -h, --help     print this help\n"
    "\n"
    "The exit status is 0 if nothing failed, else 1; or 2 for bad usage.\n"
    "\n"
    "Examples:\n"
    "  sonde selftest\n"
    "  srun --partition gpu sonde selftest -q\n";

enum detail { FAILURES, GROUPS, CASES };

static int group_length(const struct selftest_result *result)
{
    return (int)strcspn(result->name, "/");
}

static bool are_alike(const struct selftest_result *a, const struct selftest_result *b)
{
    return strncmp(a->name, b->name, group_length(a) + 1) == 0 && a->outcome == b->outcome &&
           strcmp(a->reason.message, b->reason.message) == 0;
}

static void print_line(const struct selftest_result *first, size_t count)
{
    static const char *const words[SELFTEST_OUTCOMES] = {"ok", "FAILED", "skipped"};
    printf("%-8s ", words[first->outcome]);
    if (count == 1)
        fputs(first->name, stdout);
    else
        printf("%.*s (%zu cases)", group_length(first), first->name, count);
    printf("%s%s\n", *first->reason.message ? ": " : "", first->reason.message);
}

/* Returns the number of failures. */
static size_t print_results(const selftest_results *results, enum detail detail)
{
    size_t totals[SELFTEST_OUTCOMES] = {0};
    for (size_t at = 0, count; at < results->count; at += count) {
        const struct selftest_result *first = &results->items[at];
        for (count = 1; detail != CASES && at + count < results->count; count++)
            if (!are_alike(first, first + count))
                break;
        if (detail != FAILURES || first->outcome == SELFTEST_FAILED)
            print_line(first, count);
        totals[first->outcome] += count;
    }
    if (detail != FAILURES)
        printf("%zu passed, %zu failed, %zu skipped\n", totals[SELFTEST_PASSED],
               totals[SELFTEST_FAILED], totals[SELFTEST_SKIPPED]);
    return totals[SELFTEST_FAILED];
}

static int selftest(enum detail detail)
{
    selftest_results results = {0};
    struct error error;
    int status;
    signal(SIGCHLD, SIG_DFL);
    if (selftest_run(&results, &error))
        status = cli_fail(CLI_BAD_INPUT, &error);
    else
        status = print_results(&results, detail) ? CLI_BAD_INPUT : 0;
    array_free(&results);
    return cli_finish_output(CLI_BAD_INPUT) | status;
}

int selftest_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"verbose", no_argument, NULL, 'v'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    enum detail detail = GROUPS;
    for (int option; (option = getopt_long(argc, argv, ":vqh", options, NULL)) != -1;) {
        switch (option) {
        case 'v':
            detail = CASES;
            break;
        case 'q':
            detail = FAILURES;
            break;
        case 'h':
            fputs(help, stdout);
            return cli_finish_output(CLI_BAD_INPUT);
        default:
            return cli_option_error(CLI_BAD_USAGE, option, argv);
        }
    }
    if (optind < argc)
        return cli_usage_error(CLI_BAD_USAGE, "selftest", "selftest takes no '%s'", argv[optind]);
    return selftest(detail);
}
