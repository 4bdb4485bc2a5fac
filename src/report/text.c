/* The text format, and those of its sections that are lists rather than tables. */
#include "report/text.h"

#include <string.h>

static void add_counter(struct grid *grid, const char *label, enum counter counter, uint64_t value)
{
    grid_cell(grid, label);
    grid_cell(grid, figure_exact(value).text);
    grid_cell(grid, value < 1000 ? "" : text_scaled(counter, value).text);
}

static void add_counter_columns(struct grid *grid)
{
    grid_column(grid, "", FIT_WORD);
    grid_column(grid, "", FIT_NUMBER);
    grid_column(grid, "", FIT_NUMBER);
}

/* Adds the flops by precision and width, which is the first thing asked about them. */
static bool put_totals(const struct content *content, FILE *out)
{
    const uint64_t *total = content->tally.total.values;
    struct grid grid = {0};
    add_counter_columns(&grid);
    grid_column(&grid, "", FIT_NUMBER);
    for (int counter = 0; counter < MAIN_COUNTERS; counter++) {
        add_counter(&grid, counter_label(counter), counter, total[counter]);
        grid_cell(&grid, "");
        for (int form = 0; counter == COUNTER_FLOPS && form < COUNTER_COUNT; form++) {
            if (counter_group(form) != GROUP_FLOPS_BY_FORM || !total[form])
                continue;
            const char *label = counter_label(form) + strlen("flops, ");
            add_counter(&grid, figure_format("  %s", label).text, form, total[form]);
            grid_cell(&grid, figure_share(total[form], total[COUNTER_FLOPS]).text);
        }
    }
    fputs("\nTotals\n", out);
    return grid_finish(&grid, false, out);
}

static bool is_a_split(enum counter_group group)
{
    return group > GROUP_ROUTINES && group != GROUP_VECTORS;
}

static uint64_t group_sum(const struct counters *counters, enum counter_group group)
{
    uint64_t sum = 0;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        sum += counter_group(counter) == group ? counters->values[counter] : 0;
    return sum;
}

/* One grid, so that the groups line up. The zeros of a split are left out. */
static bool put_counters(const struct content *content, FILE *out)
{
    const struct counters *total = &content->tally.total;
    struct grid grid = {0};
    add_counter_columns(&grid);
    grid_column(&grid, "", FIT_NUMBER);
    enum counter_group last = GROUP_COUNT;
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        enum counter_group group = counter_group(counter);
        uint64_t value = total->values[counter];
        if (is_a_split(group) && !value)
            continue;
        for (size_t i = 0; group != last && i < grid.columns.count; i++)
            grid_cell(&grid, i == 0 ? counter_group_label(group) : "");
        last = group;
        add_counter(&grid, figure_format("  %s", counter_label(counter)).text, counter, value);
        grid_cell(&grid,
                  is_a_split(group) ? figure_share(value, group_sum(total, group)).text : "");
    }
    fputs("\nCounters\n", out);
    return grid_finish(&grid, false, out);
}

/* In two columns, read downwards. */
static bool put_ratios(const struct content *content, FILE *out)
{
    struct grid grid = {0};
    for (int side = 0; side < 2; side++) {
        grid_column(&grid, "", FIT_WORD);
        grid_column(&grid, "", FIT_NUMBER);
    }
    size_t rows = (content->ratio_count + 1) / 2;
    for (size_t i = 0; i < 2 * rows; i++) {
        size_t index = i / 2 + i % 2 * rows;
        const struct ratio *ratio = index < content->ratio_count ? &content->ratios[index] : NULL;
        grid_cell(&grid,
                  ratio ? figure_format("%s%s", i % 2 ? "    " : "", ratio->label).text : "");
        grid_cell(&grid, ratio ? figure_real(ratio->value).text : "");
    }
    fputs(rows ? "\nRatios\n" : "\nRatios\n  (none)\n", out);
    return grid_finish(&grid, false, out);
}

/* Without line numbers, the table would only repeat the functions. */
static bool put_default_lines(const struct content *content, const struct plan *plan, FILE *out)
{
    const struct breakdown *lines = &content->breakdowns[BY_LOCATION];
    uint64_t unknown = 0, own = content->tally.by_work[WORK_OWN].values[COUNTER_INSTRUCTIONS];
    ARRAY_EACH (row, &lines->rows) {
        if (row->detail != PROFILE_NONE || content->tally.function_work[row->subject] != WORK_OWN)
            continue;
        struct counters counters;
        breakdown_counters(lines, row - lines->rows.items, &counters);
        unknown += counters.values[COUNTER_INSTRUCTIONS];
    }
    if (unknown <= own - own / 10)
        return text_put_table(content, &view_lines, plan, out);
    fprintf(out,
            "\n%s\n  %s of the program's instructions have no line number; build it with -g.\n",
            view_lines.title, figure_share(unknown, own).text);
    return true;
}

static bool put_view(const struct content *content, const struct view *view,
                     const struct plan *plan, FILE *out)
{
    if (view == &view_totals)
        return put_totals(content, out);
    if (view == &view_counters)
        return put_counters(content, out);
    if (view == &view_ratios)
        return put_ratios(content, out);
    if (view == &view_source)
        return text_put_source(content, plan->top, out);
    if (view == &view_lines && plan->is_default)
        return put_default_lines(content, plan, out);
    if (view == &view_work && plan->is_default && !tally_has_runtime(&content->tally))
        return true;
    return text_put_table(content, view, plan, out);
}

int text_write(const struct content *content, const struct plan *plan, FILE *out,
               struct error *error)
{
    bool written = text_put_head(content, out);
    for (size_t i = 0; written && i < plan->view_count; i++)
        written = put_view(content, plan->views[i], plan, out);
    if (written && plan->is_default)
        fputs("\nFor more: --by source, counters, blocks, mix or modules; --top N; --help\n", out);
    return written ? 0 : error_no_memory(error);
}
