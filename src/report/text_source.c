/* Annotated source: each file's counted lines, with a few lines around them. */
#include <string.h>

#include "report/printable.h"
#include "report/source_file.h"
#include "report/text.h"

enum { CONTEXT_LINES = 2, TITLE_WIDTH = 75 };

/* A file's stretch of the rows BY_SOURCE_LINE. */
struct counted_file {
    const struct profile_file *file;
    size_t first_row, end_row;
    uint64_t weight;
};

typedef ARRAY(struct counted_file) counted_files;

static int compare_files(const void *left, const void *right)
{
    const struct counted_file *a = left, *b = right;
    return COMPARE(b->weight, a->weight) ?: strcmp(a->file->path, b->file->path);
}

static bool list_files(const struct content *content, counted_files *files, uint64_t *unknown)
{
    const struct breakdown *lines = &content->breakdowns[BY_SOURCE_LINE];
    for (size_t row = 0; row < lines->rows.count; row++) {
        struct counters counters;
        breakdown_counters(lines, row, &counters);
        uint64_t weight = counters.values[view_sort_counter(content)];
        int32_t file = lines->rows.items[row].subject;
        if (file == PROFILE_NONE) {
            *unknown += weight;
            continue;
        }
        struct counted_file added = {&content->profile->files.items[file], row, row, 0};
        bool is_new = !files->count || files->items[files->count - 1].file != added.file;
        if (is_new && !array_push(files, added))
            return false;
        files->items[files->count - 1].end_row++;
        files->items[files->count - 1].weight += weight;
    }
    array_sort(files, compare_files);
    return true;
}

static void add_line(struct grid *grid, const struct content *content,
                     const struct counters *counters, const char *number, const char *text)
{
    text_counter_cells(grid, content, counters);
    grid_cell(grid, number);
    grid_cell(grid, text);
}

/* Adds the uncounted lines from `first` to `last` that exist. */
static void add_context(struct grid *grid, const struct content *content,
                        struct source_file *source, int64_t first, int64_t last)
{
    const char *text;
    for (int64_t line = first; line <= last && (text = source_file_line(source, line)); line++)
        add_line(grid, content, NULL, figure_format("%zu", (size_t)line).text, text);
}

static bool put_lines(const struct content *content, const struct counted_file *file,
                      struct source_file *source, FILE *out)
{
    const struct breakdown *lines = &content->breakdowns[BY_SOURCE_LINE];
    struct grid grid = {0};
    text_counter_columns(&grid, content);
    grid_column(&grid, "line", FIT_NUMBER);
    grid_column(&grid, "", FIT_WRAP);
    int64_t next = 1; /* the first line that has not been shown or skipped */
    for (size_t row = file->first_row; row < file->end_row; row++) {
        int64_t line = lines->rows.items[row].detail;
        if (line - CONTEXT_LINES > next + 1) {
            if (row > file->first_row)
                add_line(&grid, content, NULL, "...", "");
            next = line - CONTEXT_LINES;
        }
        add_context(&grid, content, source, next, line - 1);
        struct counters counters;
        breakdown_counters(lines, row, &counters);
        const char *text = line > 0 ? source_file_line(source, line) : "(no line)";
        add_line(&grid, content, &counters, figure_format("%d", (int)line).text,
                 text ?: "(past the end of the file)");
        if (line < 1)
            continue;
        int64_t last = line + CONTEXT_LINES;
        if (row + 1 < file->end_row && lines->rows.items[row + 1].detail <= last)
            last = lines->rows.items[row + 1].detail - 1;
        add_context(&grid, content, source, line + 1, last);
        next = last + 1;
    }
    return grid_finish(&grid, !content->options->full_names, out);
}

static void put_share(const struct content *content, uint64_t weight, FILE *out)
{
    enum counter counter = view_sort_counter(content);
    fprintf(out, ": %s of %s\n", figure_share(weight, content->tally.total.values[counter]).text,
            counter_label(counter));
}

static bool put_title(const struct content *content, const char *path, uint64_t weight, FILE *out)
{
    char *title = printable(path);
    if (!title)
        return false;
    if (!content->options->full_names)
        shorten_path(title, TITLE_WIDTH);
    fprintf(out, "\n%s", title);
    put_share(content, weight, out);
    free(title);
    return true;
}

static bool put_file(const struct content *content, const struct counted_file *file, FILE *out)
{
    struct source_file source;
    source_file_open(&source, file->file, content->options->source_dir);
    bool written = put_title(content, source.path ?: file->file->path, file->weight, out);
    if (!source.stream)
        fprintf(out, "  Not shown: %s. --source-dir says where else to look.\n",
                source.cause ? strerror(source.cause) : "Not a regular file");
    else if (source.size_differs)
        fputs("  Warning: edited since the run; the counts may be beside the wrong lines.\n", out);
    else if (source.time_differs)
        fputs("  Warning: its date has changed since the run, so it may have been edited.\n", out);
    written &= !source.stream || put_lines(content, file, &source, out);
    source_file_close(&source);
    return written;
}

bool text_put_source(const struct content *content, size_t top, FILE *out)
{
    counted_files files = {0};
    uint64_t unknown = 0, rest = 0;
    bool written = list_files(content, &files, &unknown);
    for (size_t i = 0; written && i < files.count; i++) {
        if (i < top)
            written = put_file(content, &files.items[i], out);
        else
            rest += files.items[i].weight;
    }
    if (files.count > top) {
        fprintf(out, "\n%zu more file%s", files.count - top, files.count - top == 1 ? "" : "s");
        put_share(content, rest, out);
    }
    if (unknown || !files.count) {
        fputs("\nCode without line numbers (see --by modules)", out);
        put_share(content, unknown, out);
    }
    array_free(&files);
    return written;
}
