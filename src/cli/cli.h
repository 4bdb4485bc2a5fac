/* The subcommands, and what they share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum { CLI_BAD_INPUT = 1, CLI_BAD_USAGE = 2 };

/* argv[0] is the subcommand's name, and the result is the exit status. Each answers `--help` on
 * standard output, which is also how `sonde help SUBCOMMAND` works. */
int run_command(int argc, char **argv);
int analyze_command(int argc, char **argv);
int report_command(int argc, char **argv);
int merge_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int loop_command(int argc, char **argv);
/* Not for people, and so without help. */
int supervise_command(int argc, char **argv);
int calibrate_command(int argc, char **argv);
int selftest_command(int argc, char **argv);
int cc_command(int argc, char **argv); /* also c++ and fc */

/* If argv[0] names a compiler, such as bf-clang, does its work and sets the exit status. */
bool cc_answers_to_name(char **argv, int *status);

/* Prints "sonde: MESSAGE" on standard error as one line, with '?' for control characters. */
void cli_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Puts `text`, which must last, before every later message. */
void cli_set_subject(const char *text);

/* Each of these three prints one such line and returns `status`. */
int cli_fail(int status, const struct error *error);
/* Adds "; see 'sonde COMMAND --help'". `command` is NULL for sonde itself. */
int cli_usage_error(int status, const char *command, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* For the '?' or ':' that getopt_long has just returned. Its short options must begin with ":"
 * (or "+:"), which also keeps it quiet. */
int cli_option_error(int status, int getopt_result, char **argv);

/* Accepts decimal digits only, for a value from `min` to `max`. */
bool cli_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value);

/* Flushes standard output. Returns 0, or `status` after a message if any write to it failed. */
int cli_finish_output(int status);
