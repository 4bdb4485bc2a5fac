/* Which views the page holds, and how much of each. */
#include <string.h>

#include "report/html/data.h"
#include "report/ir/ir.h"
#include "report/loops/loops.h"

enum { USUAL_ROWS = 1000, FEW_ROWS = 200 };

#define ALL REPORT_TOP_ALL

static const struct html_table usual_tables[] = {
    {&view_totals, .top = ALL},
    {&view_work, .top = ALL},
    {&view_functions, .top = ALL, .left_out = " symbol address "},
    {&view_lines, .top = USUAL_ROWS},
    {&view_modules, .top = USUAL_ROWS},
    {&view_regions, .top = USUAL_ROWS},
    {&view_mix, .top = FEW_ROWS},
    {&view_threads, .top = USUAL_ROWS},
    {&view_processes, .top = USUAL_ROWS},
    {&view_ranks, .top = ALL},
    {&view_imbalance, .top = ALL},
    {&view_function_imbalance, .top = USUAL_ROWS},
    {&view_uninstrumented, .top = USUAL_ROWS},
    {&view_intrinsics, .top = FEW_ROWS},
    {&view_types, .top = FEW_ROWS},
    {&view_vectors, .top = FEW_ROWS},
    {&view_prediction, .top = ALL},
    {&view_loops, .top = ALL,
     .only = " id parent function file line address work entries iterations vector_share bound "
             "cycles_per_iteration predicted_cycles_per_iteration predicted_share "},
    {&view_outside_loops, .top = FEW_ROWS},
    {&view_region_rates, .top = USUAL_ROWS},
};

static const struct {
    const char *name;
    size_t top;
    const char *left_out;
} section_tables[] = {
    {"footprint_coverage", ALL, NULL},
    {"working_set_overview", ALL, NULL},
    {"working_set_statistics", ALL, NULL},
    {"working_set_processes", USUAL_ROWS, NULL},
    {"working_set_stacks", FEW_ROWS, NULL},
    {"phases_settings", ALL, NULL},
    {"phases_list", FEW_ROWS, NULL},
    {"reuse_summary", ALL, NULL},
    {"reuse_curve", ALL, NULL},
    {"reuse_lines", FEW_ROWS, NULL},
    {"cache_totals", ALL, NULL},
    {"cache_levels", ALL, NULL},
    {"cache_lines", FEW_ROWS, NULL},
    {"objects", USUAL_ROWS, NULL},
    {"objects_lines", USUAL_ROWS, NULL},
    {"call_paths_functions", USUAL_ROWS, NULL},
    {"patterns_classes", ALL, NULL},
    {"patterns_ranked", FEW_ROWS, " first_indices last_indices "},
};

static bool is_present(const struct content *content, const struct view *view)
{
    return !view->is_present || view->is_present(content);
}

const struct view *html_find_view(const struct content *content, const char *name)
{
    ARRAY_EACH (coverage, &content->coverages)
        for (const struct view *const *view = coverage->section->views; *view; view++)
            if (strcmp((*view)->name, name) == 0 && (!(*view)->only || (*view)->only & IN_JSON))
                return is_present(content, *view) ? *view : NULL;
    return NULL;
}

static void add_table(struct html_data *data, json_t *tables, struct html_table table)
{
    table.top = html_limit(data, table.top);
    if (table.view && is_present(data->content, table.view))
        html_set(data, tables, table.view->name, html_table(data, table));
}

json_t *html_tables(struct html_data *data)
{
    json_t *tables = json_object();
    for (size_t i = 0; i < LENGTH_OF(usual_tables); i++)
        add_table(data, tables, usual_tables[i]);
    for (size_t i = 0; i < LENGTH_OF(section_tables); i++)
        add_table(data, tables,
                  (struct html_table){html_find_view(data->content, section_tables[i].name),
                                      section_tables[i].top,
                                      .left_out = section_tables[i].left_out});
    return tables;
}
