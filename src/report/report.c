/* Chooses the views, computes what they need, and hands over to a format. */
#include "report/report.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "report/formats.h"

static const struct whole_format *find_whole_format(const char *name)
{
    const struct whole_format *const *format = all_whole_formats;
    while (*format && strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}

int report_choose_format(struct report_options *options, const char *name, struct error *error)
{
    static const char *const names[] = {
        [REPORT_TEXT] = "text", [REPORT_JSON] = "json", [REPORT_CSV] = "csv"};
    options->format_name = name;
    for (options->format = 0; options->format < LENGTH_OF(names); options->format++)
        if (strcmp(name, names[options->format]) == 0)
            return 0;
    if (section_format_find(name, NULL))
        return 0;
    options->format = REPORT_WHOLE;
    if (find_whole_format(name))
        return 0;
    char others[256] = "";
    for (const struct whole_format *const *format = all_whole_formats; *format; format++)
        snprintf(others + strlen(others), sizeof others - strlen(others), ", %s", (*format)->name);
    EACH_SECTION (section)
        for (const struct section_format *format = (*section)->formats; format && format->name;
             format++)
            snprintf(others + strlen(others), sizeof others - strlen(others), ", %s", format->name);
    return error_set(error, "--format takes text, json, csv%s, not '%s'", others, name);
}

bool report_takes_prefix(const struct report_options *options)
{
    return options->format == REPORT_OF_SECTION &&
           section_format_find(options->format_name, NULL)->takes_prefix;
}

static bool is_sort_key(const char *key)
{
    return counter_find(key) >= 0 || strcmp(key, "calls") == 0 || strcmp(key, "executions") == 0 ||
           strcmp(key, "name") == 0;
}

int report_check_options(const struct report_options *options, struct error *error)
{
    if (options->format >= REPORT_OF_SECTION && options->views.count)
        return error_set(error, "--by is for text, JSON and CSV");
    if (plan_check_names(options, error))
        return -1;
    if (options->format == REPORT_CSV && options->views.count > 1)
        return error_set(error, "CSV holds one view at a time");
    if (options->sort && !is_sort_key(options->sort))
        return error_set(error, "cannot sort by '%s'", options->sort);
    return 0;
}

static int check_sort(const struct content *content, struct error *error)
{
    const struct tally *tally = &content->tally;
    if (content->options->sort && (tally->lacks[view_sort_counter(content)] ||
                                   (tally->lacks_calls && view_is_sorted_by(content, "calls"))))
        return error_set(error, "cannot sort by '%s', which the trace does not tell",
                         content->options->sort);
    return 0;
}

static int write_whole(struct content *content, FILE *out, FILE *aside, struct error *error)
{
    const struct whole_format *format = find_whole_format(content->options->format_name);
    if (content_compute(content, format->needs, error) || check_sort(content, error) ||
        format->write(content, out, error))
        return -1;
    if (!format->holds_notes)
        content_put_warnings(content, aside);
    return 0;
}

static int write_content(struct content *content, FILE *out, FILE *aside, struct error *error)
{
    if (content->options->format == REPORT_WHOLE)
        return write_whole(content, out, aside, error);
    struct plan plan = plan_make(content->options, content->profile);
    /* A wrong --arch or --machine is an error, whatever the views. */
    unsigned needs = content->options->arch || content->options->machine ? NEEDS_LOOPS : 0;
    for (size_t i = 0; i < plan.view_count; i++)
        needs |= plan.views[i]->needs;
    if (content_compute(content, needs, error) || check_sort(content, error) ||
        plan_settle(&plan, content, error))
        return -1;
    switch (content->options->format) {
    case REPORT_JSON:
        return json_write(content, &plan, out, error);
    case REPORT_CSV:
        return csv_write(content, &plan, out, aside, error);
    case REPORT_OF_SECTION:
        return section_format_write(content, out, aside, error);
    default:
        return text_write(content, &plan, out, error);
    }
}

static int check_source_dir(const char *path, struct error *error)
{
    struct stat status;
    int cause = stat(path, &status) ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    return cause ? error_system(error, cause, "cannot look for sources in '%s'", path) : 0;
}

int report_write(const char *profile_path, const struct report_options *options, FILE *out,
                 FILE *aside, struct error *error)
{
    if (report_check_options(options, error) ||
        (options->source_dir && check_source_dir(options->source_dir, error)))
        return -1;
    struct content content;
    int result = content_open(&content, profile_path, options, error);
    if (result == 0)
        result = write_content(&content, out, aside, error);
    content_close(&content);
    return result;
}
