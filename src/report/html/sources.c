/* The source lines of loops, each file read once. */
#include <string.h>
#include <sys/param.h>

#include "report/html/data.h"
#include "report/source_file.h"

enum { CONTEXT_LINES = 3, LONGEST_LINE = 400 };

static int compare_lines(const void *left, const void *right)
{
    const struct html_source_line *a = left, *b = right;
    return COMPARE(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static json_t *line_value(const char *text)
{
    char start[LONGEST_LINE + sizeof "..."];
    snprintf(start, sizeof start, "%.*s%s", LONGEST_LINE, text,
             strlen(text) > LONGEST_LINE ? "..." : "");
    return html_text(start);
}

static void add_lines(struct html_data *data, json_t *lines, struct source_file *source,
                      int64_t middle)
{
    const char *text;
    for (int64_t line = MAX(middle - CONTEXT_LINES, (int64_t)source->lines_read + 1);
         line <= middle + CONTEXT_LINES && (text = source_file_line(source, line)); line++)
        html_set(data, lines, figure_format("%zu", (size_t)line).text, line_value(text));
}

static json_t *problem_of(const struct source_file *source)
{
    if (!source->stream)
        return json_sprintf("The source is not shown: %s. --source-dir says where else to look.",
                            source->cause ? strerror(source->cause) : "Not a regular file");
    if (source->size_differs)
        return json_string("Edited since the run; the counts may be beside the wrong lines.");
    if (source->time_differs)
        return json_string("Its date has changed since the run, so it may have been edited.");
    return json_null();
}

static json_t *file_value(struct html_data *data, const struct html_source_line *first,
                          const struct html_source_line *end)
{
    const struct profile_file *file = &data->content->profile->files.items[first->file];
    struct source_file source;
    source_file_open(&source, file, data->content->options->source_dir);
    json_t *lines = source.stream ? json_object() : json_null();
    for (; source.stream && first < end; first++)
        add_lines(data, lines, &source, first->line);
    json_t *value = json_pack("{so so so}", "path", html_text(source.path ?: file->path), "problem",
                              problem_of(&source), "lines", lines);
    source_file_close(&source);
    return value;
}

json_t *html_sources(struct html_data *data, html_source_lines *lines)
{
    json_t *files = json_object();
    array_sort(lines, compare_lines);
    for (size_t first = 0, end = 0; first < lines->count; first = end) {
        int32_t file = lines->items[first].file;
        while (end < lines->count && lines->items[end].file == file)
            end++;
        html_set(data, files, figure_format("%d", file).text,
                 file_value(data, &lines->items[first], &lines->items[end]));
    }
    return files;
}
