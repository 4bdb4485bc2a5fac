/* Picks the subcommand. `run` hands signal dispositions, the environment and descriptors on to the
 * program, so nothing here may change them. */
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "cli/cli.h"
#include "stream/ir_link.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *purpose;
} commands[] = {
    {"run", run_command, "run a program and write its profile"},
    {"analyze", analyze_command, "read a trace and write its profile"},
    {"report", report_command, "print a profile"},
    {"merge", merge_command, "combine profiles, such as those of an MPI job's ranks"},
    {"diff", diff_command, "compare two profiles, and fail if counts grew past a threshold"},
    {"loop", loop_command, "predict the cycles per iteration of a loop, and its bottleneck"},
    {"calibrate", calibrate_command, "measure this machine, for the predictions of reports"},
    {"cc", cc_command, "compile C, so that the program counts its own work in LLVM IR"},
    {"c++", cc_command, "the same for C++"},
    {"fc", cc_command, "the same for Fortran"},
    {"selftest", selftest_command, "check this installation against counts derived by hand"},
};

static void print_help(FILE *out)
{
    fputs("Usage: sonde COMMAND [OPTION...] [ARGUMENT...]\n"
          "\n"
          "Sonde counts exactly what an unmodified x86-64 program does: instructions, flops,\n"
          "loads, stores and branches, by function and source line. It also shows how the\n"
          "program uses memory and what its phases are, in a live run or from a trace.\n"
          "\n"
          "Commands:\n",
          out);
    for (size_t at = 0; at < LENGTH_OF(commands); at++)
        fprintf(out, "  %-11s%s\n", commands[at].name, commands[at].purpose);
    fputs("  help       describe a command and its options: sonde help COMMAND\n"
          "\n"
          "Options:\n"
          "  -h, --help     print this help\n"
          "      --version  print the version\n"
          "\n"
          "Examples:\n"
          "  sonde run -o gzip.sonde -- gzip -9 -k data.txt\n"
          "  sonde report gzip.sonde\n"
          "  sonde report --format json -o gzip.json gzip.sonde\n"
          "  sonde run --all -o app.sonde -- ./app input\n"
          "  sonde analyze --patterns --binary ./app -o app.sonde app.trace.gz\n"
          "  mpirun -n 4 sonde run -o app.%r.sonde -- ./app\n"
          "  sonde merge -o app.sonde app.*.sonde\n"
          "  sonde loop --arch SPR --function triad triad.o\n",
          out);
}

static int start_command(int argc, char **argv)
{
    for (size_t at = 0; at < LENGTH_OF(commands); at++)
        if (strcmp(argv[0], commands[at].name) == 0)
            return commands[at].run(argc, argv);
    return cli_usage_error(CLI_BAD_USAGE, NULL, "unknown %s '%s'",
                           argv[0][0] == '-' ? "option" : "command", argv[0]);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int help_command(int argc, char **argv)
{
    if (argc > 2)
        return cli_usage_error(CLI_BAD_USAGE, NULL, "help describes one command at a time");
    if (argc == 2 && !asks_for_help(argv[1]))
        return start_command(2, (char *[]){argv[1], "--help", NULL});
    print_help(stdout);
    return cli_finish_output(CLI_BAD_INPUT);
}

int main(int argc, char **argv)
{
    int status;
    if (argc > 0 && cc_answers_to_name(argv, &status))
        return status;
    if (argc < 2) {
        print_help(stderr);
        return CLI_BAD_USAGE;
    }
    if (asks_for_help(argv[1]))
        return help_command(argc - 1, argv + 1);
    if (strcmp(argv[1], IR_SUPERVISOR_COMMAND) == 0)
        return supervise_command(argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0) {
        puts("sonde " SONDE_VERSION);
        return cli_finish_output(CLI_BAD_INPUT);
    }
    return start_command(argc - 1, argv + 1);
}
