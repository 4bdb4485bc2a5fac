#include "calibrate/calibrate.h"

#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/output_file.h"
#include "cli/cli.h"

static const char help[] =
    "Usage: sonde calibrate [-q] [-o FILE] [--threads N]\n"
    "\n"
    "Measures this machine's clock, peak flops, and the bandwidth and latency of each cache and\n"
    "of memory, for one thread and for all. That takes a few seconds, and wants an idle machine.\n"
    "The result is a small file that you may edit. Reports predict times from it when it is\n"
    "named by --machine or by $SONDE_MACHINE.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE  where to write (default: standard output)\n"
    "      --threads N    use at most N CPUs (default: all that this process may use)\n"
    "  -q, --quiet        print only warnings on standard error\n"
    "  -h, --help         print this help\n"
    "\n"
    "Examples:\n"
    "  sonde calibrate -o machine.yml\n"
    "  sonde report --machine machine.yml app.sonde\n";

static int write_file(const struct calibration *calibration, const char *path, struct error *error)
{
    struct output_file *file = NULL;
    int status = output_file_open(path, &file, error);
    if (!status) {
        calibration_write(calibration, output_file_stream(file));
        status = output_file_commit(file, error);
    }
    output_file_close(file);
    return status;
}

static int measure(const char *path, size_t most_threads, bool is_quiet)
{
    struct calibration calibration;
    struct error error;
    signal(SIGXFSZ, SIG_IGN);
    if (path && output_file_check(path, &error))
        return cli_fail(CLI_BAD_INPUT, &error);
    is_quiet |= !isatty(STDERR_FILENO);
    if (!is_quiet)
        cli_message("measuring for a few seconds");
    if (calibrate(most_threads, &calibration, &error) ||
        (path && write_file(&calibration, path, &error)))
        return cli_fail(CLI_BAD_INPUT, &error);
    for (size_t at = 0; at < calibration.doubt_count; at++)
        cli_message("warning: %s", calibration.doubts[at]);
    if (!path)
        calibration_write(&calibration, stdout);
    else if (!is_quiet)
        cli_message("wrote %s; name it with 'sonde report --machine' or in $SONDE_MACHINE", path);
    return cli_finish_output(CLI_BAD_INPUT);
}

int calibrate_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"threads", required_argument, NULL, 't'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *output = NULL;
    uint64_t threads = 0;
    bool is_quiet = false;
    for (int option; (option = getopt_long(argc, argv, ":o:qh", options, NULL)) != -1;) {
        switch (option) {
        case 'o':
            output = strcmp(optarg, "-") ? optarg : NULL;
            break;
        case 't':
            if (!cli_parse_number(optarg, 1, UINT32_MAX, &threads))
                return cli_usage_error(CLI_BAD_USAGE, "calibrate",
                                       "--threads takes a number from 1 up, not '%s'", optarg);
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
    if (optind < argc)
        return cli_usage_error(CLI_BAD_USAGE, "calibrate",
                               "calibrate takes no argument; to write a file, use -o '%s'",
                               argv[optind]);
    return measure(output, threads, is_quiet);
}
