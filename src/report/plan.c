/* Which views a report has. */
#include <string.h>

#include "report/formats.h"
#include "report/ir/ir.h"
#include "report/loops/loops.h"

enum { DEFAULT_REPORT_TOP = 10, TEXT_VIEW_TOP = 25 };

static const struct view *const all_views[] = {
    &view_runs,         &view_analyses,      &view_totals,
    &view_counters,     &view_ratios,        &view_work,
    &view_modules,      &view_functions,     &view_lines,
    &view_source,       &view_blocks,        &view_regions,
    &view_region_paths, &view_threads,       &view_processes,
    &view_ranks,        &view_imbalance,     &view_function_imbalance,
    &view_mix,          &view_feeds,         &view_types,
    &view_vectors,      &view_terminators,   &view_uninstrumented,
    &view_intrinsics,   &view_units,         &view_prediction,
    &view_loops,        &view_outside_loops, &view_region_rates,
    &view_verdicts,     &view_loop_details,
};

static bool is_in_format(const struct view *view, enum report_format format)
{
    return !view->only || view->only & 1u << format;
}

static const struct view *find_view(const char *name, enum report_format format)
{
    for (size_t i = 0; i < LENGTH_OF(all_views); i++)
        if (strcmp(all_views[i]->name, name) == 0)
            return all_views[i];
    const struct view *found = NULL;
    EACH_SECTION (section)
        for (const struct view *const *view = (*section)->views; *view; view++)
            if (strcmp((*view)->name, name) == 0 && (!found || !is_in_format(found, format)))
                found = *view;
    return found;
}

/* A section's name stands for its views, even if one of them has that name too. */
static const struct section *find_section(const char *name)
{
    EACH_SECTION (section)
        if (strcmp((*section)->name, name) == 0 || strcmp((*section)->analysis, name) == 0)
            return *section;
    return NULL;
}

const char *report_view_of_key(const char *key)
{
    EACH_SECTION (section) {
        if (strcmp((*section)->name, key) == 0)
            return key;
        for (const struct view *const *view = (*section)->views; (*section)->is_flat && *view;
             view++)
            if (strcmp((*view)->key ?: (*view)->name, key) == 0)
                return (*section)->name;
    }
    const struct view *view = find_view(key, REPORT_JSON);
    return view && view != &view_source && is_in_format(view, REPORT_JSON) && !section_of_view(view)
               ? key
               : view_totals.name;
}

int plan_check_names(const struct report_options *options, struct error *error)
{
    ARRAY_EACH (name, &options->views) {
        if (find_section(*name))
            continue;
        const struct view *view = find_view(*name, options->format);
        if (!view)
            return error_set(error, "there is no view '%s'", *name);
        if (view == &view_source && options->format != REPORT_TEXT)
            return error_set(error, "the view 'source' is for text only; 'lines' has its counts");
        if (!is_in_format(view, options->format) && view->needs & NEEDS_LOOPS)
            return error_set(error, "the view '%s' is for text only; 'loops' has its figures",
                             *name);
        if (!is_in_format(view, options->format))
            return error_set(error, "this format has no view '%s'; try '%s'", *name,
                             section_of_view(view)->name);
    }
    return 0;
}

static void add_view(struct plan *plan, const struct view *view)
{
    for (size_t i = 0; i < plan->view_count; i++)
        if (plan->views[i] == view)
            return;
    if (plan->view_count < MAX_VIEWS)
        plan->views[plan->view_count++] = view;
}

static void add_section(struct plan *plan, const struct section *section, enum report_format format)
{
    if (format == REPORT_CSV && section->csv_view)
        add_view(plan, section->csv_view);
    for (const struct view *const *view = section->views; *view; view++) {
        bool is_too_much = format == REPORT_CSV
                               ? plan->view_count > 0
                               : format == REPORT_TEXT && plan->is_default && !(*view)->in_overview;
        if (is_in_format(*view, format) && !is_too_much)
            add_view(plan, *view);
    }
}

static bool has_several_ranks(const struct profile *profile)
{
    ARRAY_EACH (run, &profile->runs)
        if (run->rank != profile->runs.items[0].rank)
            return true;
    return false;
}

/* Leaves out the tables that would only repeat another. */
static void plan_default_text(struct plan *plan, const struct report_options *options,
                              const struct profile *profile)
{
    bool has_ranks = has_several_ranks(profile);
    const struct {
        const struct view *view;
        bool is_wanted;
    } choices[] = {
        {&view_verdicts, true},
        {&view_region_rates, options->region_times.count > 0},
        {&view_totals, true},
        {&view_work, true},
        {&view_ratios, true},
        {&view_regions, profile->regions.count > 0},
        {&view_region_paths, regions_are_nested(profile)},
        {&view_functions, true},
        {&view_lines, true},
        {&view_uninstrumented, true},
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

struct plan plan_make(const struct report_options *options, const struct profile *profile)
{
    struct plan plan = {.is_default = options->views.count == 0, .top = REPORT_TOP_ALL};
    if (options->format == REPORT_JSON)
        add_view(&plan, &view_runs);
    if (options->format == REPORT_JSON)
        add_view(&plan, &view_analyses);
    ARRAY_EACH (name, &options->views) {
        if (find_section(*name))
            add_section(&plan, find_section(*name), options->format);
        else
            add_view(&plan, find_view(*name, options->format));
    }
    if (plan.is_default && options->format == REPORT_TEXT)
        plan_default_text(&plan, options, profile);
    if (plan.is_default && options->format == REPORT_CSV)
        add_view(&plan, &view_functions);
    if (plan.is_default && options->format == REPORT_JSON)
        for (size_t i = 0; i < LENGTH_OF(all_views); i++)
            if (is_in_format(all_views[i], REPORT_JSON) && all_views[i] != &view_source)
                add_view(&plan, all_views[i]);
    if (plan.is_default && (options->format == REPORT_TEXT || options->format == REPORT_JSON))
        EACH_SECTION (section)
            add_section(&plan, *section, options->format);
    if (options->format == REPORT_TEXT)
        plan.top = plan.is_default ? DEFAULT_REPORT_TOP : TEXT_VIEW_TOP;
    if (options->top)
        plan.top = options->top;
    return plan;
}

static bool is_present(const struct content *content, const struct view *view)
{
    const struct section *section = section_of_view(view);
    return (!section || section_coverage(content, section)) &&
           (!view->is_present || view->is_present(content));
}

static int check_named(const struct content *content, const char *name, struct error *error)
{
    const struct section *section = find_section(name);
    if (section)
        return section_require(content, section, error);
    const struct view *view = find_view(name, content->options->format);
    if (section_of_view(view) && section_require(content, section_of_view(view), error))
        return -1;
    if (!is_present(content, view) && view->needs & NEEDS_LOOPS && !content->loops)
        return error_set(error, "'%s' has no loops: " LOOPS_NEED_CODE, content->path);
    if (!is_present(content, view))
        return error_set(error, "'%s' has nothing for the view '%s'", content->path, name);
    return 0;
}

int plan_settle(struct plan *plan, const struct content *content, struct error *error)
{
    ARRAY_EACH (name, &content->options->views)
        if (!content->options->skips_absent_views && check_named(content, *name, error))
            return -1;
    size_t kept = 0;
    for (size_t i = 0; i < plan->view_count; i++)
        if (is_present(content, plan->views[i]))
            plan->views[kept++] = plan->views[i];
    plan->view_count = kept;
    if (!kept && content->options->format == REPORT_CSV)
        return error_set(error, "'%s' has nothing for that view", content->path);
    return 0;
}
