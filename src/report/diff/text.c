#include "report/text.h"

#include <inttypes.h>
#include <string.h>

#include "report/diff/comparison.h"
#include "report/printable.h"

enum { USUAL_TOP = 10 };

static struct figure amount(const struct comparison *comparison, size_t measure, uint64_t value)
{
    int counter = comparison->counters[measure];
    if (comparison->options->report.exact)
        return figure_exact(value);
    return text_scaled(counter < 0 ? COUNTER_INSTRUCTIONS : counter, value);
}

static struct figure signed_amount(struct figure distance, uint64_t a, uint64_t b)
{
    return a == b ? figure_format("0") : figure_format("%c%s", b > a ? '+' : '-', distance.text);
}

static bool put_head(const struct comparison *comparison, FILE *out)
{
    struct grid grid = {0};
    grid_column(&grid, "", FIT_WORD);
    grid_column(&grid, "profile", FIT_PATH);
    grid_column(&grid, "program", FIT_PATH);
    for (int side = 0; side < SIDES; side++) {
        const struct content *content = &comparison->contents[side];
        const struct profile_run *run = content->profile->runs.items;
        grid_cell(&grid, side == SIDE_A ? "A" : "B");
        grid_cell(&grid, content->path);
        grid_cell(&grid, run && run->command.count ? run->command.items[0] : "");
    }
    bool written = grid_finish(&grid, !comparison->options->report.full_names, out);
    if (comparison->notes.count)
        fputs("\nNotes\n", out);
    ARRAY_EACH (note, &comparison->notes)
        written &= section_put_text(&comparison->contents[SIDE_A], out, "%s", *note);
    return written;
}

static bool put_totals(const struct comparison *comparison, FILE *out)
{
    const struct diff_row *row = comparison->rows[DIFF_TOTALS].items;
    const uint64_t *a = diff_values(comparison, row, SIDE_A),
                   *b = diff_values(comparison, row, SIDE_B);
    struct grid grid = {0};
    grid_column(&grid, "", FIT_WORD);
    for (const char *const *heading = (const char *[]){"A", "B", "change", "", NULL}; *heading;
         heading++)
        grid_column(&grid, *heading, FIT_NUMBER);
    for (size_t at = 0; at < comparison->measure_count; at++) {
        if (!diff_knows(comparison, DIFF_TOTALS, at))
            continue;
        grid_cell(&grid, counter_label(comparison->counters[at]));
        grid_cell(&grid, figure_exact(a[at]).text);
        grid_cell(&grid, figure_exact(b[at]).text);
        grid_cell(
            &grid,
            signed_amount(figure_exact(diff_distance(comparison, row, at)), a[at], b[at]).text);
        grid_cell(&grid, diff_relative_change(a[at], b[at]).text);
    }
    fputs("\nTotals\n", out);
    return grid_finish(&grid, false, out);
}

/* The measure that a table is sorted by, and those of which it shows only the relative change. */
struct shown_measures {
    size_t first, others[4], other_count;
};

static struct shown_measures choose_shown(const struct comparison *comparison,
                                          enum diff_scope scope)
{
    static const size_t candidates[] = {COUNTER_FLOPS, COUNTER_BYTES_LOADED, COUNTER_BYTES_STORED,
                                        MEASURE_CALLS, MEASURE_ITERATIONS};
    struct shown_measures shown = {.first = diff_table_measure(comparison, scope)};
    for (size_t at = 0; at < LENGTH_OF(candidates); at++)
        if (candidates[at] != shown.first && diff_knows(comparison, scope, candidates[at]))
            shown.others[shown.other_count++] = candidates[at];
    return shown;
}

static void add_columns(struct grid *grid, const struct shown_measures *shown,
                        enum diff_scope scope)
{
    static const char *const headings[USUAL_MEASURES] = {
        [COUNTER_FLOPS] = "flops",         [COUNTER_BYTES_LOADED] = "loaded",
        [COUNTER_BYTES_STORED] = "stored", [MEASURE_CALLS] = "calls",
        [MEASURE_ITERATIONS] = "iter",
    };
    for (const char *const *heading = (const char *[]){"A", "B", "change", "", NULL}; *heading;
         heading++)
        grid_column(grid, *heading, FIT_NUMBER);
    for (size_t at = 0; at < shown->other_count; at++)
        grid_column(grid, headings[shown->others[at]], FIT_NUMBER);
    if (scope == DIFF_LOOPS)
        grid_column(grid, "loop", FIT_PATH);
    grid_column(grid, "function", FIT_NAME);
    if (scope == DIFF_FUNCTIONS)
        grid_column(grid, "module", FIT_TEXT);
}

static void add_place(struct grid *grid, const struct diff_row *row)
{
    const struct diff_side *side = diff_naming_side(row), *a = &row->sides[SIDE_A];
    struct figure earlier =
        a->line && a->line != side->line ? figure_format(" (A: %d)", a->line) : (struct figure){""};
    char *text;
    if ((side->file ? asprintf(&text, "%s:%d%s", basename(side->file), side->line, earlier.text)
                    : asprintf(&text, "0x%" PRIx64, side->address)) < 0) {
        grid->failed = true;
        return;
    }
    grid_cell(grid, text);
    free(text);
}

static void add_cells(struct grid *grid, const struct comparison *comparison, enum diff_scope scope,
                      const struct shown_measures *shown, const struct diff_row *row)
{
    const uint64_t *a = diff_values(comparison, row, SIDE_A),
                   *b = diff_values(comparison, row, SIDE_B);
    size_t first = shown->first;
    grid_cell(grid, row->sides[SIDE_A].is_present ? amount(comparison, first, a[first]).text : "-");
    grid_cell(grid, row->sides[SIDE_B].is_present ? amount(comparison, first, b[first]).text : "-");
    grid_cell(grid, signed_amount(amount(comparison, first, row->weight), a[first], b[first]).text);
    grid_cell(grid, diff_relative_change(a[first], b[first]).text);
    for (size_t at = 0; at < shown->other_count; at++) {
        size_t other = shown->others[at];
        grid_cell(grid, a[other] || b[other] ? diff_relative_change(a[other], b[other]).text : "");
    }
    if (scope == DIFF_LOOPS)
        add_place(grid, row);
    grid_cell(grid, row->function);
    if (scope == DIFF_FUNCTIONS)
        grid_cell(grid, basename(diff_naming_side(row)->module));
}

static bool has_changed(const struct comparison *comparison, enum diff_scope scope,
                        const struct diff_row *row)
{
    for (size_t measure = 0; measure < comparison->measure_count; measure++)
        if (diff_knows(comparison, scope, measure) && diff_distance(comparison, row, measure))
            return true;
    return false;
}

static bool put_table(const struct comparison *comparison, enum diff_scope scope, FILE *out)
{
    const struct report_options *options = &comparison->options->report;
    struct shown_measures shown = choose_shown(comparison, scope);
    size_t top = options->top ?: USUAL_TOP, changed = 0, count = comparison->rows[scope].count;
    struct grid grid = {0};
    ARRAY_EACH (row, &comparison->rows[scope]) {
        if (!has_changed(comparison, scope, row))
            continue;
        if (changed == 0)
            add_columns(&grid, &shown, scope);
        if (changed++ < top)
            add_cells(&grid, comparison, scope, &shown, row);
    }
    fprintf(out, "\n%s, by change in %s\n", scope == DIFF_LOOPS ? "Loops" : "Functions",
            diff_measure_key(comparison, shown.first));
    bool written = changed == 0 || grid_finish(&grid, !options->full_names, out);
    fprintf(out, "  %s of %s changed%s\n", figure_exact(changed).text, figure_exact(count).text,
            changed > top ? "; --top all shows them all" : "");
    return written;
}

bool diff_put_text(const struct comparison *comparison, FILE *out)
{
    bool written = put_head(comparison, out) && put_totals(comparison, out) &&
                   put_table(comparison, DIFF_FUNCTIONS, out) &&
                   (!comparison->has_loops || put_table(comparison, DIFF_LOOPS, out));
    if (comparison->options->limits.count && !comparison->breaches.count)
        fputs("\nThe changes are within all thresholds.\n", out);
    return written;
}
