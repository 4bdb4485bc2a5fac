#include "report/byfl/byfl.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/output_file.h"
#include "report/byfl/cache_views.h"
#include "report/byfl/sheet.h"
#include "report/byfl/summary.h"
#include "report/formats.h"
#include "report/printable.h"

static void put_dump(const struct byfl_model *model, enum byfl_cache_view view, FILE *out)
{
    const struct cache_report *report = cache_report_of(model->content);
    fprintf(out, "Total cache accesses\t%" PRIu64 "\nCold misses\t%" PRIu64 "\nLine size\t%u\n",
            report->sweep.accesses, byfl_cache_cold(report, view), report->setup.model.line_bytes);
    ARRAY_EACH (row, &model->depths) {
        if (row->depth == 1)
            fprintf(out, "Sets\t%u\n", 1U << row->set_bits);
        if (byfl_cache_hits(row, view))
            fprintf(out, "%u\t%" PRIu64 "\n", row->depth, byfl_cache_hits(row, view));
    }
}

static int write_dump(const struct byfl_model *model, enum byfl_cache_view view, const char *folder,
                      struct error *error)
{
    static const char *const names[BYFL_CACHE_VIEWS] = {"private", "shared", "remote-shared"};
    struct output_file *file = NULL;
    char *path;
    if (asprintf(&path, "%s/%s-cache.dump", folder, names[view]) < 0)
        return error_no_memory(error);
    int result = output_file_open(path, &file, error);
    if (result == 0) {
        put_dump(model, view, output_file_stream(file));
        result = output_file_commit(file, error);
    }
    output_file_close(file);
    free(path);
    return result;
}

static int write_model(const struct byfl_model *model, const struct byfl_outputs *outputs,
                       struct error *error)
{
    if (outputs->text)
        byfl_write_summary(model, outputs->prefix ?: "", outputs->text);
    if (outputs->tables && byfl_write_tables(model, outputs->tables, error))
        return -1;
    if (outputs->text && outputs->tables && outputs->tables_name) {
        fputs("BYFL_INFO: More detailed counter data was written to ", outputs->text);
        printable_put(outputs->tables_name, outputs->text);
        fputc('\n', outputs->text);
    }
    for (int view = 0; outputs->cache_folder && model->depths.count && view < BYFL_CACHE_VIEWS;
         view++)
        if (write_dump(model, view, outputs->cache_folder, error))
            return -1;
    return 0;
}

static int write_content(const struct content *content, const struct byfl_outputs *outputs,
                         struct error *error)
{
    struct byfl_model model = {0};
    bool failed = byfl_model_make(&model, content, error) || write_model(&model, outputs, error);
    byfl_model_free(&model);
    return failed ? -1 : 0;
}

int byfl_report_write(const char *profile_path, const struct byfl_outputs *outputs,
                      struct error *error)
{
    const struct report_options options = {0};
    struct content content;
    bool failed = content_open(&content, profile_path, &options, error) ||
                  content_compute(&content, BYFL_NEEDS, error) ||
                  write_content(&content, outputs, error);
    content_close(&content);
    return failed ? -1 : 0;
}

void byfl_report_put_start(const char *options, FILE *out)
{
    fprintf(out, "BYFL_INFO: Byfl command line:%s", *options ? " " : "");
    printable_put(options, out);
    fputc('\n', out);
}

static int write_tables(const struct content *content, FILE *out, struct error *error)
{
    if (isatty(fileno(out)))
        return error_set(error, "--format byfl is binary; give -o FILE, or use --format byfl-text");
    return write_content(content, &(struct byfl_outputs){.tables = out}, error);
}

static int write_text(const struct content *content, FILE *out, struct error *error)
{
    return write_content(content, &(struct byfl_outputs){.text = out}, error);
}

const struct whole_format byfl_tables_format = {
    .name = "byfl", .needs = BYFL_NEEDS, .write = write_tables};

const struct whole_format byfl_text_format = {
    .name = "byfl-text", .needs = BYFL_NEEDS, .holds_notes = true, .write = write_text};
