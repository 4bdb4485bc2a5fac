/* Finds out which sections a profile has, and what each covers. */
#include "report/sections.h"

#include <string.h>

#include "report/loops/loops.h"

bool sections_are_approximate(const struct profile_analysis *analysis)
{
    EACH_SECTION (section)
        if (strcmp((*section)->analysis, analysis->name) == 0)
            return (*section)->depends_on_order && analysis->thread_count > 1;
    return false;
}

static bool is_same_process(const struct profile *profile, int32_t later, int32_t earlier)
{
    const struct profile_process *all = profile->processes.items;
    while (later > earlier && all[later].parent != PROFILE_NONE &&
           all[all[later].parent].pid == all[later].pid)
        later = all[later].parent;
    return later == earlier;
}

/* `env ./app` and a script that ends in exec stand for the program that they start, however short
 * that is. Slices are equally long, so the later program wins a tie. */
static bool stands_for(uint64_t earlier_length, uint64_t later_length)
{
    enum { LONGEST_WRAPPER = 10 * 1000 * 1000 };
    return later_length >= earlier_length || (later_length && earlier_length <= LONGEST_WRAPPER);
}

static void offer_series(struct coverage *coverage, const struct profile *profile,
                         const struct profile_analysis *analysis)
{
    if (coverage->process != PROFILE_NONE &&
        (!stands_for(coverage->end_time - coverage->start_time,
                     analysis->end_time - analysis->start_time) ||
         !is_same_process(profile, analysis->process, coverage->process)))
        return;
    coverage->process = analysis->process;
    coverage->start_time = analysis->start_time;
    coverage->end_time = analysis->end_time;
}

static void add_process(struct coverage *coverage, const struct profile *profile,
                        const struct profile_analysis *analysis)
{
    coverage->process_count += !coverage->processes[analysis->process];
    coverage->processes[analysis->process] = true;
    coverage->is_estimate |= analysis->is_estimate;
    coverage->is_slice |= analysis->is_slice;
    coverage->is_cut_short |= analysis->is_cut_short;
    coverage->is_approximate |= sections_are_approximate(analysis);
    offer_series(coverage, profile, analysis);
}

/* Adds the section's coverage, if it has any. False if memory ran out. */
static bool cover(struct content *content, const struct section *section)
{
    const struct profile *profile = content->profile;
    struct coverage *coverage = NULL;
    ARRAY_EACH (analysis, &profile->analyses) {
        if (!content->tally.selection.processes[analysis->process] ||
            strcmp(analysis->name, section->analysis) != 0)
            continue;
        if (!coverage) {
            if (!(coverage = array_extend(&content->coverages, 1)))
                return false;
            *coverage = (struct coverage){section, calloc(1, section->state_size + 1),
                                          calloc(profile->processes.count, sizeof(bool)),
                                          .process = PROFILE_NONE};
        }
        if (!coverage->state || !coverage->processes)
            return false;
        add_process(coverage, profile, analysis);
    }
    return true;
}

int sections_load(struct content *content, struct error *error)
{
    EACH_SECTION (section)
        if (!cover(content, *section))
            return error_no_memory(error);
    if (!section_notes_collect(content))
        return error_no_memory(error);
    ARRAY_EACH (coverage, &content->coverages)
        if (coverage->section->load(content, coverage->state, error))
            return -1;
    return 0;
}

void sections_free(struct content *content)
{
    ARRAY_EACH (coverage, &content->coverages) {
        if (coverage->state && coverage->section->release)
            coverage->section->release(coverage->state);
        free(coverage->state);
        free(coverage->processes);
    }
    array_free(&content->coverages);
}

const struct section *section_of_view(const struct view *view)
{
    EACH_SECTION (section)
        for (const struct view *const *own = (*section)->views; *own; own++)
            if (*own == view)
                return *section;
    return NULL;
}

int section_require(const struct content *content, const struct section *section,
                    struct error *error)
{
    if (section_coverage(content, section))
        return 0;
    ARRAY_EACH (analysis, &content->profile->analyses)
        if (strcmp(analysis->name, section->analysis) == 0)
            return error_set(error, "--%s did not run in the processes that the filters choose",
                             section->analysis);
    return error_set(
        error, "'%s' has no results of --%s; give that option to 'sonde run' or 'sonde analyze'",
        content->path, section->analysis);
}

const struct addition *section_addition(const struct section *section, const struct view *view)
{
    if (view == &view_functions && section->functions.columns)
        return &section->functions;
    if ((view == &view_totals || view == &view_counters) && section->totals.columns)
        return &section->totals;
    return NULL;
}

bool sections_mark(const struct content *content, const struct view *view, struct marks *marks)
{
    bool has_part = false;
    *marks = (struct marks){0};
    ARRAY_EACH (coverage, &content->coverages) {
        if (coverage->section != section_of_view(view) &&
            !section_addition(coverage->section, view) &&
            !(view->needs & NEEDS_LOOPS && shown_loops_use(coverage->section)))
            continue;
        has_part = true;
        marks->is_estimate |= coverage->is_estimate;
        marks->is_slice |= coverage->is_slice;
        marks->is_cut_short |= coverage->is_cut_short;
        marks->is_approximate |= coverage->is_approximate;
    }
    return has_part;
}

struct figure sections_mark_text(const struct content *content, const struct view *view)
{
    struct marks marks;
    sections_mark(content, view, &marks);
    struct figure list = figure_format(
        "%s%s%s%s", marks.is_estimate ? ", estimate" : "", marks.is_slice ? ", slice" : "",
        marks.is_cut_short ? ", cut short" : "", marks.is_approximate ? ", approximate" : "");
    return *list.text ? figure_format(" [%s]", list.text + strlen(", ")) : list;
}

/* Views for different formats may share a name. */
static bool is_worth_listing(const struct section *section, const struct view *const *view)
{
    for (const struct view *const *earlier = section->views; earlier < view; earlier++)
        if ((*earlier)->only != IN_JSON && strcmp((*earlier)->name, (*view)->name) == 0)
            return false;
    return (*view)->only != IN_JSON && strcmp((*view)->name, section->name) != 0;
}

static void put_views(const struct section *section, FILE *out)
{
    enum { INDENT = 15, HELP_WIDTH = 88 };
    int column = fprintf(out, "  %-*s", INDENT - 2, section->name);
    for (const struct view *const *view = section->views; *view; view++) {
        if (!is_worth_listing(section, view))
            continue;
        if (column + 1 + strlen((*view)->name) > HELP_WIDTH)
            column = fprintf(out, "\n%*s", INDENT, "") - 1;
        column += fprintf(out, " %s", (*view)->name);
    }
    fputc('\n', out);
}

void report_put_section_views(FILE *out)
{
    fputs("Each analysis has a name for all its views, and one for each:\n", out);
    EACH_SECTION (section)
        put_views(*section, out);
    fputs("A few single views are for some formats only; the analysis's name suits all.\n", out);
}
