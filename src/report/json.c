/* JSON, written a row at a time and a row to a line. Jansson encodes the strings and reals. The
 * counts are printed here, because its integers are signed. */
#include <inttypes.h>
#include <jansson.h>

#include "report/formats.h"
#include "report/printable.h"

/* Changes only if a key changes its meaning or goes away. */
enum { JSON_FORMAT_VERSION = 1 };
enum { VALUES_PER_LINE = 20 };

struct writer {
    const struct content *content;
    FILE *out;
    int indent; /* of the keys that start a line */
    bool needs_comma;
    bool failed; /* memory ran out */
};

static void separate(struct writer *writer)
{
    if (writer->needs_comma)
        fputs(", ", writer->out);
    writer->needs_comma = true;
}

static void new_line(struct writer *writer, int indent)
{
    fprintf(writer->out, "%s\n%*s", writer->needs_comma ? "," : "", indent, "");
    writer->needs_comma = false;
}

static void put_key(struct writer *writer, const char *key)
{
    separate(writer);
    fprintf(writer->out, "\"%s\": ", key);
    writer->needs_comma = false;
}

static void put_top_key(struct writer *writer, const char *key)
{
    new_line(writer, writer->indent);
    put_key(writer, key);
}

static void begin(struct writer *writer, char bracket)
{
    separate(writer);
    fputc(bracket, writer->out);
    writer->needs_comma = false;
}

static void end(struct writer *writer, char bracket)
{
    fputc(bracket, writer->out);
    writer->needs_comma = true;
}

static void put_literal(struct writer *writer, const char *literal)
{
    separate(writer);
    fputs(literal, writer->out);
}

static void put_count(struct writer *writer, uint64_t count)
{
    separate(writer);
    fprintf(writer->out, "%" PRIu64, count);
}

static void put_signed(struct writer *writer, int64_t integer)
{
    separate(writer);
    fprintf(writer->out, "%" PRId64, integer);
}

static void put_flag(struct writer *writer, bool flag)
{
    put_literal(writer, flag ? "true" : "false");
}

static void put_value(struct writer *writer, json_t *value)
{
    separate(writer);
    writer->failed |= !value;
    json_dumpf(value, writer->out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(value);
}

static void put_string(struct writer *writer, const char *text)
{
    char *valid = printable_utf8(text);
    put_value(writer, json_string_nocheck(valid));
    free(valid);
}

bool json_put_text(const char *text, FILE *out)
{
    struct writer writer = {.out = out};
    put_string(&writer, text);
    return !writer.failed;
}

static void put_scalar(struct writer *writer, const struct view_column *column,
                       const struct cell *cell)
{
    if (is_blank(cell))
        put_literal(writer, "null");
    else if (cell->kind == CELL_TEXT)
        put_string(writer, cell->text);
    else if (cell->kind == CELL_REAL)
        put_value(writer, json_real(cell->real));
    else if (cell->kind == CELL_SIGNED)
        put_signed(writer, cell->integer);
    else if (column->type == SHOW_FLAG)
        put_flag(writer, cell->count);
    else
        put_count(writer, cell->count);
}

/* Returns the cell after the item. */
static const struct cell *put_item(struct writer *writer, const struct view_column *fields,
                                   const struct cell *cell)
{
    if (!is_column(&fields[1])) {
        put_scalar(writer, fields, cell);
        return cell + 1;
    }
    begin(writer, '{');
    for (; is_column(fields); fields++, cell++) {
        if (fields->key && cell->kind != CELL_ABSENT) {
            put_key(writer, fields->key);
            put_scalar(writer, fields, cell);
        }
    }
    end(writer, '}');
    return cell;
}

static void put_cell(struct writer *writer, const struct view_column *column,
                     const struct cell *cell)
{
    if (cell->kind != CELL_LIST) {
        put_scalar(writer, column, cell);
        return;
    }
    begin(writer, '[');
    for (const struct cell *item = cell + 1; item < next_cell(cell);)
        item = put_item(writer, column->fields, item);
    end(writer, ']');
}

static void put_cells(struct writer *writer, const struct view_column *column,
                      const struct cell *cell, void (*key)(struct writer *, const char *))
{
    for (; is_column(column); column++, cell = next_cell(cell)) {
        if (column->key && cell->kind != CELL_ABSENT) {
            key(writer, column->key);
            put_cell(writer, column, cell);
        }
    }
}

static void put_last_cell(struct writer *writer, const struct view_column *column,
                          const struct cell *cell)
{
    const struct view_column *last_column = column;
    const struct cell *last = cell;
    for (; is_column(column); column++, cell = next_cell(cell)) {
        if (column->key) {
            last_column = column;
            last = cell;
        }
    }
    put_cell(writer, last_column, last);
}

static void put_counters(struct writer *writer, const struct counters *counters, bool with_zeros)
{
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!writer->content->tally.lacks[counter] &&
            tally_has_counter(&writer->content->tally, counter) &&
            (with_zeros || counter < MAIN_COUNTERS || counters->values[counter])) {
            put_key(writer, counter_key(counter));
            put_count(writer, counters->values[counter]);
        }
    }
}

static void put_row(struct writer *writer, const struct listing *listing, const struct row *row)
{
    const struct view *view = listing->view;
    size_t skipped = view->is_keyed;
    if (view->is_keyed)
        put_key(writer, row->cells.items[0].text);
    if (view->is_keyed && !view->has_counters) {
        put_scalar(writer, &view->columns[1], &row->cells.items[1]);
        return;
    }
    begin(writer, '{');
    put_cells(writer, listing->columns.items + skipped, row->cells.items + skipped, put_key);
    if (view->has_counters)
        put_counters(writer, &row->counters, view == &view_totals);
    if (view->second_key) {
        put_key(writer, view->second_key);
        begin(writer, '{');
        put_counters(writer, &row->second, false);
        end(writer, '}');
    }
    end(writer, '}');
}

static void end_lines(struct writer *writer, char bracket)
{
    fprintf(writer->out, "\n%*s", writer->indent, "");
    end(writer, bracket);
}

static void put_rows(struct writer *writer, struct listing *listing)
{
    const struct view *view = listing->view;
    bool is_bare = view->layout == LAYOUT_VALUES;
    begin(writer, view->is_keyed ? '{' : '[');
    for (size_t position = 0; position < listing->shown && !ferror(writer->out); position++) {
        const struct row *row = listing_row(listing, position);
        if (!row) {
            writer->failed = true;
            return;
        }
        if (!is_bare || position % VALUES_PER_LINE == 0)
            new_line(writer, writer->indent + 2);
        if (is_bare)
            put_last_cell(writer, listing->columns.items, row->cells.items);
        else
            put_row(writer, listing, row);
    }
    (listing->shown ? end_lines : end)(writer, view->is_keyed ? '}' : ']');
}

static void put_listing(struct writer *writer, struct listing *listing)
{
    const struct view *view = listing->view;
    if (view->layout != LAYOUT_FIELDS)
        put_top_key(writer, view->key ?: view->name);
    if (!has_one_row(view) && view != &view_totals) {
        put_rows(writer, listing);
        return;
    }
    const struct row *row = listing_row(listing, 0);
    if (!row)
        writer->failed = true;
    else if (view->layout == LAYOUT_FIELDS)
        put_cells(writer, listing->columns.items, row->cells.items, put_top_key);
    else
        put_row(writer, listing, row);
}

/* Returns how many rows were cut. */
static size_t put_view(struct writer *writer, const struct view *view, size_t top)
{
    struct listing listing;
    struct error no_memory;
    if (listing_make(&listing, writer->content, view, LIST_ALL, top, &no_memory) == 0)
        put_listing(writer, &listing);
    else
        writer->failed = true;
    size_t cut = listing.count - listing.shown;
    listing_free(&listing);
    return cut;
}

static void put_patterns(struct writer *writer, const char *key, const filter_patterns *patterns)
{
    if (!patterns->count)
        return;
    put_key(writer, key);
    begin(writer, '[');
    ARRAY_EACH (pattern, patterns)
        put_string(writer, *pattern);
    end(writer, ']');
}

static void put_ranges(struct writer *writer, const char *key, const filter_ranges *ranges)
{
    if (!ranges->count)
        return;
    put_key(writer, key);
    begin(writer, '[');
    ARRAY_EACH (range, ranges)
        put_value(writer, json_pack("[ii]", range->first, range->last));
    end(writer, ']');
}

static void put_filters(struct writer *writer, const struct filter *filter)
{
    put_top_key(writer, "filters");
    begin(writer, '{');
    put_patterns(writer, "region", &filter->regions);
    put_patterns(writer, "function", &filter->functions);
    put_patterns(writer, "module", &filter->modules);
    put_ranges(writer, "thread", &filter->threads);
    put_ranges(writer, "process", &filter->processes);
    put_ranges(writer, "rank", &filter->ranks);
    end(writer, '}');
}

static void put_head(struct writer *writer, const struct content *content)
{
    put_top_key(writer, "format_version");
    put_count(writer, JSON_FORMAT_VERSION);
    put_top_key(writer, "level");
    put_string(writer, profile_level_key(content->tally.profile));
    put_top_key(writer, "snapshot");
    put_flag(writer, content->is_snapshot);
    put_top_key(writer, "instructions_left_out");
    put_count(writer, content->instructions_left_out);
    put_top_key(writer, "notes");
    begin(writer, '[');
    ARRAY_EACH (note, &content->notes)
        put_string(writer, *note);
    end(writer, ']');
    put_filters(writer, &content->options->filter);
    put_view(writer, &view_totals, REPORT_TOP_ALL);
}

static void put_rows_cut(struct writer *writer, const struct plan *plan, const size_t *cut)
{
    put_top_key(writer, "rows_cut");
    begin(writer, '{');
    for (size_t i = 0; i < plan->view_count; i++) {
        if (cut[i]) {
            put_key(writer, plan->views[i]->name);
            put_count(writer, cut[i]);
        }
    }
    end(writer, '}');
}

static void put_marks(struct writer *writer, const struct coverage *coverage)
{
    const struct {
        const char *key;
        bool is_set;
    } marks[] = {{"estimate", coverage->is_estimate},
                 {"slice", coverage->is_slice},
                 {"cut_short", coverage->is_cut_short},
                 {"approximate", coverage->is_approximate}};
    new_line(writer, writer->indent);
    if (coverage->section->has_series) {
        put_key(writer, "process");
        put_count(writer, coverage->process);
    }
    for (size_t i = 0; i < LENGTH_OF(marks); i++) {
        put_key(writer, marks[i].key);
        put_flag(writer, marks[i].is_set);
    }
}

static void put_section(struct writer *writer, const struct coverage *coverage,
                        const struct plan *plan, size_t *cut)
{
    const struct section *section = coverage->section;
    bool is_open = false;
    for (size_t i = 0; i < plan->view_count && !writer->failed; i++) {
        if (section_of_view(plan->views[i]) != section)
            continue;
        if (!is_open && !section->is_flat) {
            put_top_key(writer, section->name);
            begin(writer, '{');
            writer->indent += 2;
            put_marks(writer, coverage);
            is_open = true;
        }
        cut[i] = put_view(writer, plan->views[i], plan->top);
    }
    if (is_open) {
        writer->indent -= 2;
        end_lines(writer, '}');
    }
}

int json_write(const struct content *content, const struct plan *plan, FILE *out,
               struct error *error)
{
    struct writer writer = {.content = content, .out = out, .indent = 2};
    size_t cut[MAX_VIEWS] = {0};
    begin(&writer, '{');
    put_head(&writer, content);
    for (size_t i = 0; i < plan->view_count && !writer.failed; i++) {
        const struct view *view = plan->views[i];
        if (view != &view_totals && view != &view_counters && !section_of_view(view))
            cut[i] = put_view(&writer, view, plan->top);
    }
    ARRAY_EACH (coverage, &content->coverages)
        put_section(&writer, coverage, plan, cut);
    if (writer.failed)
        return error_no_memory(error);
    put_rows_cut(&writer, plan, cut);
    fputs("\n}\n", out);
    return 0;
}
