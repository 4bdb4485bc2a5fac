#include "cli/report_byfl.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/output_file.h"
#include "cli/cli.h"

#define usage_error(...) cli_usage_error(CLI_BAD_USAGE, "report", __VA_ARGS__)

static int expand_escapes(char *text)
{
    static const char letters[] = "tnr\\'\"", meanings[] = "\t\n\r\\'\"";
    for (const char *from = text; (*text = *from++); text++) {
        if (*text != '\\')
            continue;
        const char *letter = *from ? strchr(letters, *from++) : NULL;
        if (!letter)
            return usage_error("--colsep knows the escapes \\t, \\n, \\r, \\\\, \\' and \\\"");
        *text = meanings[letter - letters];
    }
    return 0;
}

int report_byfl_take_option(struct byfl_request *request, int option, char *text)
{
    struct byfl_conversion *conversion = &request->conversion;
    request->has_options = true;
    if (option == 'i' || option == 'e') {
        if (option == 'i' ? array_push(&conversion->included, text)
                          : array_push(&conversion->excluded, text))
            return 0;
        cli_message("out of memory");
        return CLI_BAD_INPUT;
    }
    request->has_csv_options = true;
    conversion->is_flat |= option == 'f';
    conversion->hides_table_names |= option == 'T';
    conversion->hides_column_names |= option == 'C';
    conversion->hides_data |= option == 'D';
    if (option != 'c')
        return 0;
    conversion->separator = text;
    return expand_escapes(text);
}

static bool is_for_profiles(const struct report_options *options)
{
    return options->views.count || options->top || options->sort || options->cache_bytes ||
           options->source_dir || options->region_times.count || options->arch ||
           options->machine || !filter_is_empty(&options->filter);
}

static int settle(struct byfl_request *request, const struct report_options *options,
                  const char *output)
{
    struct byfl_conversion *conversion = &request->conversion;
    if (request->wants_sqlite)
        conversion->target = BYFL_TO_SQLITE;
    else if (options->format == REPORT_JSON)
        conversion->target = BYFL_TO_JSON;
    else if (options->format_name && options->format != REPORT_CSV)
        return usage_error("a .byfl file converts to csv, json or sqlite, not to %s",
                           options->format_name);
    if (request->wants_sqlite && !output)
        return usage_error("--format sqlite needs -o FILE");
    if (request->has_csv_options && conversion->target != BYFL_TO_CSV)
        return usage_error("-f, -c, -T, -C and -D are for CSV");
    if (conversion->included.count && conversion->excluded.count)
        return usage_error("give --include or --exclude, not both");
    if (is_for_profiles(options))
        return usage_error("views and filters are for profiles; choose the tables of a .byfl file "
                           "with --include or --exclude");
    conversion->is_for_terminal = !output && isatty(STDOUT_FILENO);
    return 0;
}

static int convert(const struct byfl_conversion *conversion, FILE *in, const char *input,
                   const char *output)
{
    struct error error;
    if (!output)
        return byfl_convert(in, input, conversion, stdout, &error)
                   ? (fflush(stdout), cli_fail(CLI_BAD_INPUT, &error))
                   : cli_finish_output(CLI_BAD_INPUT);
    if (report_check_output(output, input, &error))
        return usage_error("%s", error.message);
    struct output_file *file = NULL;
    bool failed = output_file_open(output, &file, &error) ||
                  byfl_convert(in, input, conversion, output_file_stream(file), &error) ||
                  output_file_commit(file, &error);
    output_file_close(file);
    return failed ? cli_fail(CLI_BAD_INPUT, &error) : 0;
}

/* A profile is never a FIFO, so only one that is meant to be a .byfl file is waited for. */
static FILE *open_input(const char *path, bool waits)
{
    int descriptor = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC | (waits ? 0 : O_NONBLOCK));
    if (descriptor < 0)
        return NULL;
    FILE *in = fcntl(descriptor, F_SETFL, isatty(descriptor) ? O_NONBLOCK : 0) == 0
                   ? fdopen(descriptor, "r")
                   : NULL;
    if (!in)
        close(descriptor);
    return in;
}

static int refuse(const char *input, const char *start, size_t size)
{
    if (size < BYFL_MAGIC_BYTES && memcmp(start, BYFL_MAGIC, size) == 0)
        cli_message("'%s' is cut short: it ends at byte %zu, within " BYFL_MAGIC, input, size);
    else
        cli_message("'%s' is not a .byfl file, which starts with " BYFL_MAGIC
                    "; --format byfl makes one of a profile",
                    input);
    return CLI_BAD_INPUT;
}

int report_byfl_convert(struct byfl_request *request, const struct report_options *options,
                        const char *input, const char *output)
{
    const char *suffix = strrchr(input, '.') ?: "";
    bool is_required = request->has_options || request->wants_sqlite;
    bool is_meant = is_required || strcmp(suffix, ".byfl") == 0;
    FILE *in = open_input(input, is_meant);
    if (!in && is_required)
        cli_message("cannot read '%s': %s", input, strerror(errno));
    if (!in)
        return is_required ? CLI_BAD_INPUT : -1;
    char start[BYFL_MAGIC_BYTES];
    size_t size = fread(start, 1, sizeof start, in);
    int status = -1;
    if (size == sizeof start && memcmp(start, BYFL_MAGIC, size) == 0)
        status =
            settle(request, options, output) ?: convert(&request->conversion, in, input, output);
    /* A profile starts with "SQLite", whatever its name. */
    else if (is_required || (is_meant && !ferror(in) && (!size || start[0] != 'S')))
        status = refuse(input, start, size);
    fclose(in);
    return status;
}

void report_byfl_free(struct byfl_request *request)
{
    array_free(&request->conversion.included);
    array_free(&request->conversion.excluded);
}
