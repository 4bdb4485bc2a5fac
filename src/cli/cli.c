#include "cli/cli.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Goes through an error, which makes any text one harmless line. */
static struct error format_line(const char *format, va_list arguments)
{
    struct error raw, line;
    vsnprintf(raw.message, sizeof raw.message, format, arguments);
    error_format(&line, 0, "%s", raw.message);
    return line;
}

static const char *subject = "";

void cli_set_subject(const char *text)
{
    subject = text;
}

void cli_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error line = format_line(format, arguments);
    va_end(arguments);
    fprintf(stderr, "sonde: %s%s\n", subject, line.message);
}

int cli_fail(int status, const struct error *error)
{
    cli_message("%s", error->message);
    return status;
}

int cli_usage_error(int status, const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error line = format_line(format, arguments);
    va_end(arguments);
    cli_message("%s; see 'sonde %s%s--help'", line.message, command ? command : "",
                command ? " " : "");
    return status;
}

int cli_option_error(int status, int getopt_result, char **argv)
{
    /* Inside a group such as -xq, optind has not moved on, and `word` is the one before. */
    const char *command = argv[0], *word = argv[optind - 1];
    bool is_long = strncmp(word, "--", 2) == 0;
    if (getopt_result == ':' && is_long)
        return cli_usage_error(status, command, "option '%s' needs a value", word);
    if (getopt_result == ':')
        return cli_usage_error(status, command, "option '-%c' needs a value", optopt);
    if (optopt == 0)
        return cli_usage_error(status, command, "unknown or ambiguous option '%s'", word);
    bool is_in_group = argv[optind] && argv[optind][0] == '-' && argv[optind][1] != '-' &&
                       strchr(argv[optind], optopt);
    if (is_long && strchr(word, '=') && !is_in_group)
        return cli_usage_error(status, command, "option '%.*s' takes no value",
                               (int)strcspn(word, "="), word);
    return cli_usage_error(status, command, "unknown option '-%c'", optopt);
}

bool cli_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value)
{
    uint64_t number = 0;
    for (const char *digit = text; *digit; digit++)
        if (*digit < '0' || *digit > '9' || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *digit - '0', &number))
            return false;
    if (!*text || number < min || number > max)
        return false;
    *value = number;
    return true;
}

int cli_finish_output(int status)
{
    if (fflush(stdout) != 0)
        cli_message("cannot write to standard output: %s", strerror(errno));
    else if (ferror(stdout))
        cli_message("cannot write to standard output");
    else
        return 0;
    return status;
}
