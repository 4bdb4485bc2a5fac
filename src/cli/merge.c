#include "profile/merge.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "report/report.h"

static const char help[] =
    "Usage: sonde merge [-q] -o FILE FILE...\n"
    "\n"
    "Combines profiles into one, which keeps the figures of every rank, process and thread.\n"
    "Then prints on standard error how evenly the ranks shared the work.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE  where to write; it may be one of the inputs\n"
    "  -q, --quiet        print no summary\n"
    "  -h, --help         print this help\n"
    "\n"
    "Examples:\n"
    "  sonde merge -o app.sonde app.*.sonde\n"
    "  sonde merge -q -o all.sonde all.sonde latest.sonde\n";

static int merge(const char *output, char **inputs, int input_count, bool is_quiet)
{
    signal(SIGXFSZ, SIG_IGN);
    struct error error;
    if (profile_merge(output, (const char *const *)inputs, input_count, &error))
        return cli_fail(CLI_BAD_INPUT, &error);
    /* What went into a pipe or a device cannot be read back. */
    struct stat status;
    if (is_quiet || stat(output, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return report_ranks_summary(output, stderr, &error) ? cli_fail(CLI_BAD_INPUT, &error) : 0;
}

int merge_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *output = NULL;
    bool is_quiet = false;
    for (int option; (option = getopt_long(argc, argv, ":o:qh", options, NULL)) != -1;) {
        switch (option) {
        case 'o':
            output = optarg;
            break;
        case 'q':
            is_quiet = true;
            break;
        case 'h':
            fputs(help, stdout);
            return cli_finish_output(CLI_BAD_INPUT);
        default:
            return cli_option_error(CLI_BAD_USAGE, option, argv);
        }
    }
    if (!output)
        return cli_usage_error(CLI_BAD_USAGE, "merge", "merge needs -o FILE");
    if (optind == argc)
        return cli_usage_error(CLI_BAD_USAGE, "merge", "merge needs at least one profile");
    return merge(output, argv + optind, argc - optind, is_quiet);
}
