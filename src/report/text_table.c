/* A view as a text table. */
#include <inttypes.h>
#include <string.h>

#include "report/printable.h"
#include "report/text.h"

enum { REMARK_NAME_WIDTH = 48 };

/* A row's cells are shown in three stretches, with the counters after the first. */
enum stretch { IDS, NUMBERS, WORDS, NOT_SHOWN, REMARKS };

struct text_table {
    const struct content *content;
    const struct view *view;
    const struct view_column *columns;
    struct grid grid;
};

static const struct {
    enum counter counter;
    const char *heading;
} usual_counters[] = {{COUNTER_INSTRUCTIONS, "instr"},
                      {COUNTER_FLOPS, "flops"},
                      {COUNTER_BYTES_LOADED, "loaded"},
                      {COUNTER_BYTES_STORED, "stored"}};

struct figure text_scaled(enum counter counter, uint64_t value)
{
    return figure_scaled(value, strstr(counter_key(counter), "bytes") ? "B" : "");
}

static struct figure counter_figure(const struct content *content, enum counter counter,
                                    uint64_t value)
{
    if (content->options->exact || value == 0)
        return figure_exact(value);
    return text_scaled(counter, value);
}

/* Returns how many. The one that rows are sorted by comes first. */
static size_t shown_counters(const struct content *content,
                             enum counter shown[LENGTH_OF(usual_counters) + 1])
{
    size_t count = 0;
    shown[count++] = view_sort_counter(content);
    for (size_t i = 0; i < LENGTH_OF(usual_counters); i++)
        if (usual_counters[i].counter != shown[0])
            shown[count++] = usual_counters[i].counter;
    return count;
}

static const char *counter_heading(enum counter counter)
{
    for (size_t i = 0; i < LENGTH_OF(usual_counters); i++)
        if (usual_counters[i].counter == counter)
            return usual_counters[i].heading;
    return counter_key(counter);
}

void text_counter_columns(struct grid *grid, const struct content *content)
{
    enum counter shown[LENGTH_OF(usual_counters) + 1];
    for (size_t i = 0, count = shown_counters(content, shown); i < count; i++) {
        grid_column(grid, counter_heading(shown[i]), FIT_NUMBER);
        if (i == 0)
            grid_column(grid, "share", FIT_NUMBER);
    }
}

static struct figure share_of_total(const struct content *content, const struct counters *counters)
{
    enum counter counter = view_sort_counter(content);
    return figure_share(counters->values[counter], content->tally.total.values[counter]);
}

/* A counter that is zero for the whole program gets empty cells, and so no column. */
void text_counter_cells(struct grid *grid, const struct content *content,
                        const struct counters *counters)
{
    enum counter shown[LENGTH_OF(usual_counters) + 1];
    for (size_t i = 0, count = shown_counters(content, shown); i < count; i++) {
        enum counter counter = shown[i];
        bool is_empty = !counters || content->tally.lacks[counter] ||
                        (i > 0 && !content->tally.total.values[counter]);
        grid_cell(grid,
                  is_empty ? "" : counter_figure(content, counter, counters->values[counter]).text);
        if (i == 0)
            grid_cell(grid, is_empty ? "" : share_of_total(content, counters).text);
    }
}

static enum stretch stretch_of(const struct view_column *column)
{
    if (!column->heading)
        return NOT_SHOWN;
    if (column->type == SHOW_LIST && is_column(&column->fields[1]))
        return REMARKS;
    return column->type == SHOW_ID ? IDS : column->type < SHOW_WORD ? NUMBERS : WORDS;
}

static enum grid_fit fit_of(enum show_as type)
{
    switch (type) {
    case SHOW_WORD:
        return FIT_WORD;
    case SHOW_NAME:
        return FIT_NAME;
    case SHOW_PATH:
    case SHOW_FILE:
        return FIT_PATH;
    case SHOW_MODULE:
    case SHOW_LIST:
        return FIT_TEXT;
    default:
        return FIT_NUMBER;
    }
}

static struct figure real_figure(enum show_as type, double real, bool exact)
{
    switch (type) {
    case SHOW_COUNT:
        return exact ? figure_format("%.1f", real) : figure_scaled(real, "");
    case SHOW_SECONDS:
        return figure_seconds(real);
    case SHOW_FLOP_RATE:
        return figure_scaled(real, "");
    case SHOW_PERCENT:
        return figure_percent(real);
    case SHOW_SIZE:
        return exact ? figure_format("%.1f", real) : figure_size(real);
    case SHOW_BYTES:
    case SHOW_BYTE_RATE:
        return figure_scaled(real, "B");
    default:
        return figure_format("%.2f", real);
    }
}

static struct figure count_figure(enum show_as type, uint64_t count, bool exact)
{
    if (type == SHOW_FLAG)
        return figure_format(count ? "yes" : "no");
    if (type != SHOW_COUNT && type != SHOW_BYTES && type != SHOW_SIZE)
        return figure_format("%" PRIu64, count);
    return exact ? figure_exact(count) : real_figure(type, (double)count, false);
}

const char *text_of_cell(const struct view_column *column, const struct cell *cell, bool exact,
                         bool full_names, struct figure *figure)
{
    if (is_blank(cell))
        return "";
    bool is_file = column->type == SHOW_FILE || column->type == SHOW_MODULE;
    if (cell->kind == CELL_TEXT)
        return is_file && !full_names ? basename(cell->text) : cell->text;
    if (cell->kind == CELL_REAL)
        *figure = real_figure(column->type, cell->real, exact);
    else if (cell->kind == CELL_SIGNED && cell->integer < 0)
        *figure = figure_format("-%s", count_figure(column->type, -cell->count, exact).text);
    else
        *figure = count_figure(column->type, cell->count, exact);
    return figure->text;
}

static const char *scalar_text(const struct text_table *table, const struct view_column *column,
                               const struct cell *cell, struct figure *figure)
{
    const struct report_options *options = table->content->options;
    return text_of_cell(column, cell, options->exact, options->full_names, figure);
}

static void write_field(struct text_table *table, const struct view_column *field,
                        const struct cell *cell, FILE *buffer)
{
    struct figure figure;
    char *text = printable(scalar_text(table, field, cell, &figure));
    table->grid.failed |= !text;
    if (text && field->type == SHOW_NAME && !table->content->options->full_names)
        shorten_name(text, REMARK_NAME_WIDTH);
    fputs(text ?: "", buffer);
    free(text);
}

/* Joins the cells from `first` to `end`. These are either one item of a list, whose fields'
 * headings say what comes before them, or all of a list of bare values. */
static void add_joined(struct text_table *table, const struct view_column *fields,
                       const struct cell *first, const struct cell *end,
                       void (*add)(struct grid *, const char *))
{
    char *text = NULL;
    size_t size;
    FILE *buffer = open_memstream(&text, &size);
    bool is_bare = !is_column(&fields[1]);
    for (const struct cell *cell = first; buffer && cell < end; cell++) {
        const struct view_column *field = is_bare ? fields : &fields[cell - first];
        if (!is_bare && (!field->heading || cell->kind == CELL_ABSENT))
            continue;
        fputs(!is_bare ? field->heading : cell > first ? " " : "", buffer);
        write_field(table, field, cell, buffer);
    }
    if (buffer && fclose(buffer) == 0 && text)
        add(&table->grid, text);
    else
        table->grid.failed = true;
    free(text);
}

static void add_cell(struct text_table *table, const struct view_column *column,
                     const struct cell *cell)
{
    struct figure figure;
    if (stretch_of(column) == REMARKS) {
        size_t fields = 1;
        while (is_column(&column->fields[fields]))
            fields++;
        for (const struct cell *item = cell + 1; item < next_cell(cell); item += fields)
            add_joined(table, column->fields, item, item + fields, grid_remark);
    } else if (cell->kind == CELL_LIST) {
        add_joined(table, column->fields, cell + 1, next_cell(cell), grid_cell);
    } else {
        grid_cell(&table->grid, scalar_text(table, column, cell, &figure));
    }
}

static void add_stretch(struct text_table *table, const struct row *row, enum stretch stretch)
{
    const struct cell *cell = row->cells.items;
    for (const struct view_column *column = table->columns; is_column(column);
         column++, cell = next_cell(cell))
        if (stretch_of(column) == stretch)
            add_cell(table, column, cell);
}

/* Not where it would repeat the first, or where native times need the room. */
static bool shows_second(const struct text_table *table)
{
    const struct content *content = table->content;
    if (!table->view->overlaps)
        return tally_has_runtime(&content->tally);
    return regions_are_nested(content->profile) &&
           !(table->view == &view_regions && content->times.times.count);
}

static void add_counters(struct text_table *table, const struct counters *counters,
                         const struct counters *second)
{
    const struct content *content = table->content;
    if (table->view->has_counters)
        text_counter_cells(&table->grid, content, counters);
    if (!table->view->second_key)
        return;
    enum counter counter = view_sort_counter(content);
    bool is_shown = shows_second(table);
    grid_cell(&table->grid,
              is_shown ? counter_figure(content, counter, second->values[counter]).text : "");
}

static void add_headings(struct text_table *table)
{
    const struct view *view = table->view;
    for (enum stretch stretch = IDS; stretch <= WORDS; stretch++) {
        for (const struct view_column *column = table->columns; is_column(column); column++)
            if (stretch_of(column) == stretch)
                grid_column(&table->grid, column->heading, fit_of(column->type));
        if (stretch == IDS && view->has_counters)
            text_counter_columns(&table->grid, table->content);
        if (stretch == IDS && view->second_key)
            grid_column(&table->grid, view->overlaps ? "self" : "own", FIT_NUMBER);
    }
}

static void add_row(struct text_table *table, const struct row *row)
{
    add_stretch(table, row, IDS);
    add_counters(table, &row->counters, &row->second);
    add_stretch(table, row, NUMBERS);
    add_stretch(table, row, WORDS);
    add_stretch(table, row, REMARKS);
}

static void add_rest(struct text_table *table, struct listing *listing)
{
    struct counters counters, second;
    listing_rest(listing, &counters, &second);
    struct figure label =
        figure_format("(%s more)", figure_exact(listing->count - listing->shown).text);
    for (enum stretch stretch = IDS; stretch <= WORDS; stretch++) {
        for (const struct view_column *column = table->columns; is_column(column); column++) {
            if (stretch_of(column) != stretch)
                continue;
            grid_cell(&table->grid, stretch == WORDS ? label.text : "");
            if (stretch == WORDS)
                label.text[0] = '\0';
        }
        if (stretch == IDS)
            add_counters(table, table->view->overlaps ? NULL : &counters, &second);
    }
    if (label.text[0])
        grid_remark(&table->grid, label.text);
}

static bool put_listing(struct listing *listing, FILE *out)
{
    struct text_table table = {
        .content = listing->content, .view = listing->view, .columns = listing->columns.items};
    table.grid.spares_paths = section_of_view(listing->view) != NULL;
    add_headings(&table);
    for (size_t position = 0; position < listing->shown && !table.grid.failed; position++) {
        const struct row *row = listing_row(listing, position);
        if (row)
            add_row(&table, row);
        else
            table.grid.failed = true;
    }
    if (listing->shown < listing->count)
        add_rest(&table, listing);
    fputs(listing->count ? "" : "  (none)\n", out);
    return grid_finish(&table.grid, !listing->content->options->full_names, out);
}

bool section_put_table(const struct content *content, const struct view *view, size_t top,
                       FILE *out)
{
    if (has_one_row(view))
        return text_put_fields(content, view, out);
    struct listing listing;
    struct error no_memory;
    bool written = listing_make(&listing, content, view, LIST_ALL, top, &no_memory) == 0 &&
                   put_listing(&listing, out);
    listing_free(&listing);
    return written;
}

static bool put_part(const struct content *content, const struct view *view, enum listing_part part,
                     size_t top, FILE *out)
{
    static const char *const subtitles[] = {
        [LIST_ALL] = "", [LIST_OWN] = ": own work", [LIST_RUNTIME] = ": MPI and OpenMP run-times"};
    struct listing listing;
    struct error no_memory;
    bool written = listing_make(&listing, content, view, part, top, &no_memory) == 0;
    if (written) {
        fprintf(out, "\n%s%s\n", view->title, subtitles[part]);
        written = put_listing(&listing, out);
    }
    listing_free(&listing);
    return written;
}

bool text_put_table(const struct content *content, const struct view *view, const struct plan *plan,
                    FILE *out)
{
    if (!view->is_runtime || !tally_has_runtime(&content->tally))
        return put_part(content, view, LIST_ALL, plan->top, out);
    /* The default report says once, and briefly, where the run-times' instructions went. */
    size_t runtime_top = plan->is_default && !content->options->top ? plan->top / 2 : plan->top;
    bool shows_runtime = !plan->is_default || view == &view_functions;
    return put_part(content, view, LIST_OWN, plan->top, out) &&
           (!shows_runtime || put_part(content, view, LIST_RUNTIME, runtime_top, out));
}
