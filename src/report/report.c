/* Chooses the views, computes what they need, and hands over to a format. */
#include "report/report.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "report/formats.h"

enum { DEFAULT_REPORT_TOP = 10, TEXT_VIEW_TOP = 25 };

static const struct view *const all_views[] = {
    &view_runs,
    &view_totals,
    &view_counters,
    &view_ratios,
    &view_work,
    &view_modules,
    &view_functions,
    &view_lines,
    &view_source,
    &view_blocks,
    &view_regions,
    &view_region_paths,
    &view_threads,
    &view_processes,
    &view_ranks,
    &view_imbalance,
    &view_function_imbalance,
    &view_mix,
    &view_feeds,
};
_Static_assert(LENGTH_OF(all_views) <= MAX_VIEWS, "a plan has room for every view");

static const struct view *find_view(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(all_views); i++)
        if (strcmp(all_views[i]->name, name) == 0)
            return all_views[i];
    return NULL;
}

static bool is_sort_key(const char *key)
{
    return counter_find(key) >= 0 || strcmp(key, "calls") == 0 || strcmp(key, "executions") == 0 ||
           strcmp(key, "name") == 0;
}

int report_check_options(const struct report_options *options, struct error *error)
{
    ARRAY_EACH (name, &options->views) {
        const struct view *view = find_view(*name);
        if (!view)
            return error_set(error, "there is no view '%s'", *name);
        if (view == &view_source && options->format != REPORT_TEXT)
            return error_set(error, "the view 'source' is for text only; 'lines' has its counts");
    }
    if (options->format == REPORT_CSV && options->views.count > 1)
        return error_set(error, "CSV holds one view at a time");
    if (options->sort && !is_sort_key(options->sort))
        return error_set(error, "cannot sort by '%s'", options->sort);
    return 0;
}

static void add_view(struct plan *plan, const struct view *view)
{
    for (size_t i = 0; i < plan->view_count; i++)
        if (plan->views[i] == view)
            return;
    plan->views[plan->view_count++] = view;
}

static bool has_several_ranks(const struct profile *profile)
{
    ARRAY_EACH (run, &profile->runs)
        if (run->rank != profile->runs.items[0].rank)
            return true;
    return false;
}

/* Leaves out the tables that would only repeat another. */
static void plan_default_text(struct plan *plan, const struct profile *profile)
{
    bool has_ranks = has_several_ranks(profile);
    const struct {
        const struct view *view;
        bool is_wanted;
    } choices[] = {
        {&view_totals, true},
        {&view_work, true},
        {&view_ratios, true},
        {&view_regions, profile->regions.count > 0},
        {&view_region_paths, regions_are_nested(profile)},
        {&view_functions, true},
        {&view_lines, true},
        {&view_imbalance, has_ranks},
        {&view_function_imbalance, has_ranks},
        {&view_ranks, has_ranks},
        {&view_processes, profile->processes.count > (has_ranks ? profile->runs.count : 1)},
        {&view_threads, profile->threads.count > profile->processes.count},
    };
    for (size_t i = 0; i < LENGTH_OF(choices); i++)
        if (choices[i].is_wanted)
            add_view(plan, choices[i].view);
}

static struct plan make_plan(const struct report_options *options, const struct profile *profile)
{
    struct plan plan = {.is_default = options->views.count == 0, .top = REPORT_TOP_ALL};
    if (options->format == REPORT_JSON)
        add_view(&plan, &view_runs);
    ARRAY_EACH (name, &options->views)
        add_view(&plan, find_view(*name));
    if (plan.is_default && options->format == REPORT_TEXT)
        plan_default_text(&plan, profile);
    if (plan.is_default && options->format == REPORT_CSV)
        add_view(&plan, &view_functions);
    if (plan.is_default && options->format == REPORT_JSON)
        for (size_t i = 0; i < LENGTH_OF(all_views); i++)
            if (all_views[i] != &view_source)
                add_view(&plan, all_views[i]);
    if (options->format == REPORT_TEXT)
        plan.top = plan.is_default ? DEFAULT_REPORT_TOP : TEXT_VIEW_TOP;
    if (options->top)
        plan.top = options->top;
    return plan;
}

static int write_content(struct content *content, FILE *out, FILE *aside, struct error *error)
{
    struct plan plan = make_plan(content->options, content->profile);
    unsigned needs = 0;
    for (size_t i = 0; i < plan.view_count; i++)
        needs |= plan.views[i]->needs;
    if (content_compute(content, needs, error))
        return -1;
    switch (content->options->format) {
    case REPORT_JSON:
        return json_write(content, &plan, out, error);
    case REPORT_CSV:
        return csv_write(content, &plan, out, aside, error);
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
