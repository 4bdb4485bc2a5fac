#include "import/import.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/reader.h"

enum { SAMPLE_BYTES = 16384 };

const char *const import_format_names[] = {"auto",   "drmemtrace", "pin", "nvbit",
                                           "lackey", "ips",        NULL};

static const struct {
    bool (*is_in)(const struct input *input);
    int (*read)(struct reader *reader, struct input *input);
} formats[] = {
    [IMPORT_DRMEMTRACE] = {drmemtrace_is_in, drmemtrace_read},
    [IMPORT_PIN] = {pin_is_in, pin_read},
    [IMPORT_NVBIT] = {nvbit_is_in, nvbit_read},
    [IMPORT_LACKEY] = {lackey_is_in, lackey_read},
    [IMPORT_IPS] = {ips_is_in, ips_read},
};

/* The likeliest mistakes get an answer of their own. */
static const char *describe_unknown(const struct input *input)
{
    static const struct {
        size_t offset;
        const char *mark, *description;
    } others[] = {
        {0, "SQLite format 3", "this is a profile, not a trace; read it with 'sonde report'"},
        {0, "\177ELF", "this is a program, not a trace; profile it with 'sonde run'"},
        {0, "\xff\xfe", "this is UTF-16 text; convert it to UTF-8"},
        {0, "\xfe\xff", "this is UTF-16 text; convert it to UTF-8"},
        {257, "ustar", "this is a tar archive; unpack it first"},
    };
    for (size_t i = 0; i < LENGTH_OF(others); i++)
        if (input_available(input) >= others[i].offset + strlen(others[i].mark) &&
            memcmp(input->at + others[i].offset, others[i].mark, strlen(others[i].mark)) == 0)
            return others[i].description;
    return "unknown trace format: it is none of drmemtrace, pin, nvbit, lackey and ips";
}

static int recognise(struct input *input, enum import_format *format, struct error *error)
{
    input_fill(input, SAMPLE_BYTES);
    if (!input_available(input))
        return input_check_end(input, error) ? -1 : input_error(input, error, "the trace is empty");
    /* A pipe may have given more, and the answer should not depend on that. */
    struct input sample = *input;
    if (input_available(input) > SAMPLE_BYTES)
        sample.end = sample.at + SAMPLE_BYTES;
    for (size_t i = IMPORT_DRMEMTRACE; i < LENGTH_OF(formats) && !*format; i++)
        if (formats[i].is_in(&sample))
            *format = i;
    if (*format)
        return 0;
    return input_check_end(input, error) ? -1
                                         : input_error(input, error, "%s", describe_unknown(input));
}

static int read_file(struct reader *reader, enum import_format *format)
{
    struct input *input;
    if (input_open(reader->options->path, &reader->progress.bytes_read, &input, reader->error))
        return -1;
    int result = recognise(input, format, reader->error) || formats[*format].read(reader, input);
    if (!result && !reader->progress.records && !reader->count)
        result = input_error(input, reader->error,
                             "the trace is empty: it ends without an instruction or access");
    input_close(input);
    return result ? -1 : 0;
}

static int read_path(struct reader *reader, enum import_format *format)
{
    const char *path = reader->options->path;
    struct stat status = {0};
    bool is_standard = strcmp(path, "-") == 0;
    if (is_standard)
        fstat(STDIN_FILENO, &status);
    else
        stat(path, &status);
    if (is_standard || !S_ISDIR(status.st_mode)) {
        reader->progress.bytes = S_ISREG(status.st_mode) ? status.st_size : 0;
        return read_file(reader, format);
    }
    if (*format != IMPORT_RECOGNISED && *format != IMPORT_DRMEMTRACE)
        return error_set(reader->error, "%s is a folder, and only drmemtrace traces are", path);
    *format = IMPORT_DRMEMTRACE;
    return drmemtrace_read_folder(reader, path);
}

static int keep_part(struct reader *reader)
{
    struct error cause = *reader->error;
    feed_mark_cut_short(reader->feed);
    return feed_note(reader->feed, reader->error,
                     "The trace is incomplete, and only the part before this was analysed: %s",
                     cause.message);
}

static int note_early_stop(struct reader *reader)
{
    feed_mark_cut_short(reader->feed);
    return feed_note(reader->feed, reader->error,
                     "Reading stopped soon after the slice, so the counters are incomplete.");
}

int import_trace(const struct import_options *options, struct feed *feed,
                 struct import_result *result, struct error *error)
{
    struct reader reader = {.options = options, .feed = feed, .error = error};
    *result = (struct import_result){.format = options->format};
    int status = read_path(&reader, &result->format);
    bool has_stopped_early = reader.is_done;
    /* If it was the feed that failed, there is nothing to keep. */
    if (reader_flush(&reader) || feed_records(feed, NULL, 0, error))
        return -1;
    result->has_records = reader.progress.records > 0;
    result->is_partial = status && options->keeps_partial && result->has_records;
    if (status)
        return result->is_partial ? keep_part(&reader) : -1;
    return has_stopped_early ? note_early_stop(&reader) : 0;
}
