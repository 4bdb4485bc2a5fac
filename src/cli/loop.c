#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "base/output_file.h"
#include "cli/cli.h"
#include "cli/loop_options.h"
#include "throughput/output/words.h"

enum { REPORT, YAML, GRAPH, OUTPUTS };

/* Room for the longest kernel, written as "0x48, ". */
enum { MAX_HEX_LINE = KERNEL_MAX_INSTRUCTIONS * 15 * 6 };

struct job {
    struct loop_options options;
    struct output_file *files[OUTPUTS];
    FILE *streams[OUTPUTS];
    struct uarch *uarch;
    struct predictor *predictor;
    struct kernel kernel;
    struct loop_bytes data;
    struct loop_input input;
    size_t predicted, failed;
    struct error error;
};

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return one && stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int open_outputs(struct job *job)
{
    const struct loop_options *options = &job->options;
    const char *paths[OUTPUTS] = {options->output_path ? options->output_path : "-",
                                  options->yaml_path, options->graph_path};
    for (size_t at = 0; at < OUTPUTS; at++) {
        if (!paths[at] || strcmp(paths[at], "-") == 0) {
            job->streams[at] = paths[at] ? stdout : NULL;
            continue;
        }
        if (!options->inserts_markers && is_same_file(options->path, paths[at]))
            return error_set(&job->error, "cannot write %s: it is the input", paths[at]);
        if (output_file_open(paths[at], &job->files[at], &job->error))
            return -1;
        job->streams[at] = output_file_stream(job->files[at]);
    }
    return 0;
}

static int commit_outputs(struct job *job)
{
    for (size_t at = 0; at < OUTPUTS; at++)
        if (job->files[at] && output_file_commit(job->files[at], &job->error))
            return -1;
    return 0;
}

static void write_text(const struct job *job, const struct loop_view *view, FILE *out)
{
    if (job->predicted)
        fputs("\n\n", out);
    loop_write_text(view, out);
    if (job->options.lists_throughputs) {
        fputc('\n', out);
        loop_write_throughputs(view, out);
    }
}

/* The lists have no place for sentences. */
static void write_lists(const struct loop_view *view, FILE *out)
{
    struct loop_warnings warnings;
    loop_write_lists(view, out);
    loop_find_warnings(view, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        cli_message("%s", warnings.items[i]);
}

static void write_view(const struct job *job, const struct loop_view *view)
{
    if (job->options.output == LOOP_JSON)
        loop_write_json(view, job->streams[REPORT]);
    else if (job->options.output == LOOP_LISTS)
        write_lists(view, job->streams[REPORT]);
    else
        write_text(job, view, job->streams[REPORT]);
    if (job->streams[YAML])
        loop_write_yaml(view, job->streams[YAML]);
    if (job->streams[GRAPH])
        loop_write_dot(view, job->streams[GRAPH]);
}

/* Predicts the job's kernel, which was decoded from `region`. */
static int predict(struct job *job, const struct loop_region *region)
{
    struct loop_view view = {.uarch = job->uarch,
                             .kernel = &job->kernel,
                             .options = job->options.prediction,
                             .input = job->options.is_hex_lines ? NULL : &job->input,
                             .region = region,
                             .ignores_unknown = job->options.ignores_unknown,
                             .is_verbose = job->options.is_verbose};
    view.options.detailed = true;
    if (loop_measure_kernel(&job->options.measure, &job->kernel, &view, &job->error))
        return -1;
    view.prediction =
        predictor_run(job->predictor, job->uarch, &job->kernel, view.options, &job->error);
    if (!view.prediction)
        return -1;
    write_view(job, &view);
    job->predicted++;
    return 0;
}

static void report_bad_line(struct job *job, uint32_t line, const char *message)
{
    job->failed++;
    if (job->options.output == LOOP_TEXT)
        cli_message("%s:%u: %s", job->options.request.name, line, message);
    else
        loop_write_json_error(message, line, job->streams[REPORT]);
}

static int predict_hex_line(struct job *job, const char *text, size_t length, uint32_t line)
{
    struct loop_region region = {.choice = CHOSEN_HEX_LINE, .first_line = line, .last_line = line};
    kernel_clear(&job->kernel);
    if (loop_parse_hex(text, length, &job->data, &job->error) ||
        kernel_append(&job->kernel, job->uarch, job->data.items, job->data.count, 0, &job->error))
        return -1;
    return predict(job, &region);
}

/* The length of the next line, which is cut off past MAX_HEX_LINE, or -1 at the end. */
static ssize_t read_line(FILE *in, char *text)
{
    ssize_t length = 0;
    for (int byte; length <= MAX_HEX_LINE && (byte = getc_unlocked(in)) != '\n';) {
        if (byte == EOF)
            return length ? length : -1;
        text[length++] = byte;
    }
    text[length] = '\0';
    return length;
}

/* An empty line is answered too, so that answers keep in step with lines; but not at the end. */
static int predict_each_line(struct job *job, FILE *in, char *text)
{
    const char *name = job->options.request.name;
    uint32_t line = 0, answered = 0;
    for (ssize_t length; !ferror(job->streams[REPORT]) && (length = read_line(in, text)) >= 0;) {
        if (++line == 1 && length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
            memset(text, ' ', 3);
        if (length > MAX_HEX_LINE)
            return error_set(&job->error, "%s:%u: the line has more than %d characters", name, line,
                             MAX_HEX_LINE);
        text[length] = '\0';
        if (strspn(text, " \t\r") == (size_t)length)
            continue;
        while (++answered < line)
            report_bad_line(job, answered, "the line is empty");
        if (predict_hex_line(job, text, length, line))
            report_bad_line(job, line, job->error.message);
    }
    if (ferror(in))
        return error_system(&job->error, errno, "cannot read %s", name);
    if (!job->predicted)
        return error_set(&job->error, "%s has no line of machine code in hexadecimal", name);
    if (job->failed)
        cli_message("%zu of %u lines could not be decoded", job->failed, answered);
    return 0;
}

static int predict_hex_lines(struct job *job)
{
    const char *path = job->options.path;
    FILE *in = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!in)
        return error_system(&job->error, errno, "cannot open %s", path);
    char *text = malloc(MAX_HEX_LINE + 2);
    int result = text ? predict_each_line(job, in, text) : error_no_memory(&job->error);
    free(text);
    fclose(in);
    return result;
}

/* `isa` matters only if the options name no model. */
static int open_model(struct job *job, const enum uarch_isa *isa_or_null)
{
    if (job->uarch)
        return 0;
    return loop_measure_open(&job->options.measure, job->options.arch, isa_or_null, &job->uarch,
                             &job->error);
}

static int read_input(struct job *job)
{
    struct loop_request *request = &job->options.request;
    request->uarch = job->uarch;
    if (loop_read_file(job->options.path, &job->data, &job->error))
        return -1;
    return loop_input_read(job->data.items, job->data.count, request, &job->input, &job->error);
}

static int predict_regions(struct job *job)
{
    if (read_input(job) || open_model(job, &job->input.isa))
        return -1;
    ARRAY_EACH (region, &job->input.regions) {
        if (!loop_region_decode(region, job->uarch, &job->kernel, &job->error) &&
            !predict(job, region))
            continue;
        if (job->input.regions.count == 1)
            return -1;
        job->failed++;
        cli_message("%s", job->error.message);
        if (job->options.output != LOOP_TEXT)
            loop_write_json_error(job->error.message, region->first_line, job->streams[REPORT]);
    }
    return 0;
}

static int insert_markers(struct job *job)
{
    struct loop_bytes marked = {0};
    if (read_input(job))
        return -1;
    int result =
        loop_insert_markers(job->data.items, job->data.count, &job->input, &marked, &job->error);
    if (!result)
        fwrite(marked.items, 1, marked.count, job->streams[REPORT]);
    if (!result && job->input.regions.count > 1)
        cli_message("%s has several loops, and each is marked; --function or --lines chooses",
                    job->input.name);
    array_free(&marked);
    return result;
}

static void list_models(FILE *out)
{
    const struct uarch_entry *entry;
    for (size_t at = 0; (entry = uarch_entry_at(at)); at++) {
        fprintf(out, "%-7s %s", entry->name, entry->title);
        if (entry->borrowed_from)
            fprintf(out, ", borrowed from %s", entry->borrowed_from);
        fprintf(out, "%s\n        %s\n", entry->validated ? "" : ", unvalidated", entry->aliases);
    }
}

static int run_job(struct job *job)
{
    const struct loop_options *options = &job->options;
    if (options->lists_models) {
        list_models(job->streams[REPORT]);
        return 0;
    }
    struct loop_measure *measure = &job->options.measure;
    if ((options->arch || measure->model_path || measure->import_format || options->checks_model ||
         options->is_hex_lines) &&
        open_model(job, NULL))
        return -1;
    if (options->checks_model && measure->model_path) {
        loop_measure_check_model(measure, options->is_verbose, job->streams[REPORT]);
        return 0;
    }
    if (options->checks_model) {
        loop_write_coverage(job->uarch, options->is_verbose, job->streams[REPORT]);
        return 0;
    }
    if (measure->import_format)
        return loop_measure_import(measure, options->path, job->streams[REPORT], &job->error);
    if (options->inserts_markers)
        return insert_markers(job);
    if (!(job->predictor = predictor_new()))
        return error_no_memory(&job->error);
    return options->is_hex_lines ? predict_hex_lines(job) : predict_regions(job);
}

static void free_job(struct job *job)
{
    for (size_t at = 0; at < OUTPUTS; at++)
        output_file_close(job->files[at]);
    loop_input_free(&job->input);
    array_free(&job->data);
    kernel_free(&job->kernel);
    loop_measure_free(&job->options.measure);
    if (job->predictor)
        predictor_free(job->predictor);
    if (job->uarch)
        uarch_free(job->uarch);
}

int loop_command(int argc, char **argv)
{
    struct job job = {0};
    int status = loop_parse_options(argc, argv, &job.options);
    if (status != LOOP_GO_ON)
        return status;
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    if (open_outputs(&job) || run_job(&job) || commit_outputs(&job))
        status = cli_fail(CLI_BAD_INPUT, &job.error);
    else
        status = job.failed && !job.options.is_hex_lines ? CLI_BAD_INPUT : 0;
    free_job(&job);
    return cli_finish_output(CLI_BAD_INPUT) ? CLI_BAD_INPUT : status;
}
