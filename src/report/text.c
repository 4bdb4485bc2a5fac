/* The text format, and those of its sections that are lists rather than tables. */
#include "report/text.h"

#include <stdarg.h>
#include <string.h>

#include "report/printable.h"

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

enum { NARROWEST_PAGE = 40 };

size_t text_page_width(const struct content *content)
{
    size_t width = content->options->width ?: PAGE_WIDTH;
    return width < NARROWEST_PAGE ? NARROWEST_PAGE : width < PAGE_WIDTH ? width : PAGE_WIDTH;
}

bool text_put_wrapped(const struct content *content, const char *lead, FILE *out,
                      const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return false;
    char *safe = printable(text);
    free(text);
    int indent = (int)strlen(lead);
    for (const char *rest = safe; rest && *rest; rest += strspn(rest, " ")) {
        size_t line = printable_break(rest, text_page_width(content) - indent);
        fprintf(out, "%*s%.*s\n", indent, rest == safe ? lead : "", (int)line, rest);
        rest += line;
    }
    bool written = safe;
    free(safe);
    return written;
}

bool section_put_text(const struct content *content, FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool written = text_put_wrapped(content, "  ", out, format, arguments);
    va_end(arguments);
    return written;
}

/* The whole number, and beside it a short form if that reads differently. */
static void add_field(struct grid *grid, const struct view_column *column, const struct cell *cell,
                      const char *marks)
{
    struct figure figures[2];
    const char *exact = text_of_cell(column, cell, true, true, &figures[0]);
    const char *brief = text_of_cell(column, cell, false, true, &figures[1]);
    grid_cell(grid, column->heading);
    grid_cell(grid, exact);
    grid_cell(grid, strcmp(exact, brief) == 0 ? "" : brief);
    if (marks)
        grid_cell(grid, marks);
}

/* `marks` go in a fourth column, or are NULL if there is none. */
static void add_fields(struct grid *grid, const struct content *content, const struct view *view,
                       const char *marks)
{
    struct listing listing;
    struct error no_memory;
    const struct row *row = listing_make(&listing, content, view, LIST_ALL, 1, &no_memory)
                                ? NULL
                                : listing_row(&listing, 0);
    grid->failed |= !row;
    const struct cell *cell = row ? row->cells.items : NULL;
    for (const struct view_column *column = listing.columns.items; cell && is_column(column);
         column++, cell = next_cell(cell))
        if (column->heading && !is_blank(cell) && cell->kind != CELL_LIST)
            add_field(grid, column, cell, marks);
    listing_free(&listing);
}

bool text_put_fields(const struct content *content, const struct view *view, FILE *out)
{
    struct grid grid = {0};
    add_counter_columns(&grid);
    add_fields(&grid, content, view, NULL);
    return grid_finish(&grid, false, out);
}

/* Adds the flops by precision and width, which is the first thing asked about them. */
static bool put_totals(const struct content *content, FILE *out)
{
    const uint64_t *total = content->tally.total.values;
    struct grid grid = {0};
    add_counter_columns(&grid);
    grid_column(&grid, "", FIT_NUMBER);
    for (int counter = 0; counter < MAIN_COUNTERS; counter++) {
        if (content->tally.lacks[counter])
            continue;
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
    add_fields(&grid, content, &view_totals, sections_mark_text(content, &view_totals).text);
    fputs("\nTotals\n", out);
    return grid_finish(&grid, false, out);
}

static bool is_a_split(enum counter_group group)
{
    return group > GROUP_ROUTINES && group != GROUP_VECTORS;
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
        if (content->tally.lacks[counter] || (is_a_split(group) && !value))
            continue;
        for (size_t i = 0; group != last && i < grid.columns.count; i++)
            grid_cell(&grid, i == 0 ? counter_group_label(group) : "");
        last = group;
        add_counter(&grid, figure_format("  %s", counter_label(counter)).text, counter, value);
        grid_cell(&grid,
                  is_a_split(group) ? figure_share(value, tally_group_sum(total, group)).text : "");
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
    enum counter counter = tally_leading_counter(&content->tally);
    uint64_t unknown = 0, own = content->tally.by_work[WORK_OWN].values[counter];
    ARRAY_EACH (row, &lines->rows) {
        if (row->detail != PROFILE_NONE || content->tally.function_work[row->subject] != WORK_OWN)
            continue;
        struct counters counters;
        breakdown_counters(lines, row - lines->rows.items, &counters);
        unknown += counters.values[counter];
    }
    if (unknown <= own - own / 10)
        return text_put_table(content, &view_lines, plan, out);
    fprintf(out, "\n%s\n  %s of the program's %s have no line number; %s.\n", view_lines.title,
            figure_share(unknown, own).text, counter_label(counter),
            content->tally.traced.sources ? "that takes --binary, built with -g"
                                          : "build it with -g");
    return true;
}

static bool put_section_view(const struct content *content, const struct view *view, size_t top,
                             FILE *out)
{
    fprintf(out, "\n%s%s\n", view->title, sections_mark_text(content, view).text);
    return view->put_text ? view->put_text(content, top, out)
                          : section_put_table(content, view, top, out);
}

static bool put_view(const struct content *content, const struct view *view,
                     const struct plan *plan, FILE *out)
{
    if (section_of_view(view) || view->needs & NEEDS_LOOPS)
        return put_section_view(content, view, plan->top, out);
    if (view == &view_totals)
        return put_totals(content, out);
    if (view == &view_counters)
        return put_counters(content, out);
    if (view == &view_ratios && plan->is_default && content->tally.traced.sources &&
        !content->ratio_count)
        return true;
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

static void put_hint(const struct content *content, FILE *out)
{
    fputs("\nFor more: --by ", out);
    ARRAY_EACH (coverage, &content->coverages)
        fprintf(out, "%s%s", coverage->section->name,
                coverage + 1 < content->coverages.items + content->coverages.count
                    ? ", "
                    : ",\n          --by ");
    if (content->loops)
        fputs("loops, loop_details, outside_loops,\n          --by ", out);
    if (profile_is_ir(content->profile))
        fputs("types, vectors, terminators, intrinsics,\n          --by ", out);
    fprintf(out, "source, counters%s or modules; --top N; --help\n",
            content->tally.lacks_code ? "" : ", blocks, mix");
}

int text_write(const struct content *content, const struct plan *plan, FILE *out,
               struct error *error)
{
    bool written = text_put_head(content, out);
    for (size_t i = 0; written && i < plan->view_count; i++)
        written = put_view(content, plan->views[i], plan, out);
    if (written && plan->is_default)
        put_hint(content, out);
    return written ? 0 : error_no_memory(error);
}
