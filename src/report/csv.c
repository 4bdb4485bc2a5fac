/* One view as CSV (RFC 4180). Every row ends with two columns that mark a profile as a snapshot or
 * as having notes, since whoever reads the file may never see standard error. The rows of an
 * analysis have its marks before those, and so do those of an IR-level profile. */
#include <inttypes.h>
#include <string.h>

#include "report/formats.h"
#include "report/printable.h"

#define LINE_END "\r\n"

static bool is_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first && strchr("=+-@", first);
}

bool csv_put_text(const char *text, FILE *out)
{
    char *safe = printable(text);
    if (!safe)
        return false;
    /* Some spreadsheets split at a semicolon, which would start a cell that was never checked. */
    const char *quote = strpbrk(safe, ",;\"") ? "\"" : "";
    fprintf(out, "%s%s", quote, is_formula(safe) ? "'" : "");
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(quote, out);
    free(safe);
    return true;
}

static void put_raw(const struct cell *cell, FILE *out)
{
    if (cell->kind == CELL_COUNT)
        fprintf(out, "%" PRIu64, cell->count);
    else if (cell->kind == CELL_SIGNED)
        fprintf(out, "%" PRId64, cell->integer);
    else if (cell->kind == CELL_REAL)
        fprintf(out, "%.15g", cell->real);
    else if (cell->kind == CELL_TEXT)
        fputs(cell->text, out);
}

/* One field, with "; " between items and a blank between their parts. */
static bool put_list(const struct view_column *fields, const struct cell *list, FILE *out)
{
    char *text = NULL;
    size_t size;
    FILE *joined = open_memstream(&text, &size);
    if (!joined)
        return false;
    const char *separator = "";
    for (const struct cell *cell = list + 1; cell < next_cell(list); separator = "; ") {
        for (const struct view_column *field = fields; is_column(field); field++, cell++) {
            if (field->key) {
                fputs(separator, joined);
                put_raw(cell, joined);
                separator = " ";
            }
        }
    }
    bool written = fclose(joined) == 0 && text && csv_put_text(text, out);
    free(text);
    return written;
}

static void put_header(const struct listing *listing, const struct marks *marks, FILE *out)
{
    const struct view *view = listing->view;
    const struct tally *tally = &listing->content->tally;
    for (const struct view_column *column = listing->columns.items; is_column(column); column++)
        if (column->key)
            fprintf(out, "%s,", column->key);
    for (int counter = 0; view->has_counters && counter < COUNTER_COUNT; counter++)
        if (tally_has_counter(tally, counter))
            fprintf(out, "%s,", counter_key(counter));
    for (int counter = 0; view->second_key && counter < COUNTER_COUNT; counter++)
        if (tally_has_counter(tally, counter))
            fprintf(out, "%s_%s,", view->second_key, counter_key(counter));
    fputs(marks ? "estimate,slice,cut_short,approximate," : "", out);
    fputs(profile_is_ir(tally->profile) ? "profile_level," : "", out);
    fputs("profile_snapshot,profile_notes" LINE_END, out);
}

static void put_counters(const struct tally *tally, const struct counters *counters, FILE *out)
{
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!tally_has_counter(tally, counter))
            continue;
        if (!tally->lacks[counter])
            fprintf(out, "%" PRIu64, counters->values[counter]);
        fputc(',', out);
    }
}

static bool put_row(const struct listing *listing, const struct row *row, const struct marks *marks,
                    FILE *out)
{
    const struct view *view = listing->view;
    const struct cell *cell = row->cells.items;
    bool written = true;
    for (const struct view_column *column = listing->columns.items; is_column(column);
         column++, cell = next_cell(cell)) {
        if (!column->key)
            continue;
        if (cell->kind == CELL_LIST)
            written &= put_list(column->fields, cell, out);
        else if (cell->kind == CELL_TEXT)
            written &= csv_put_text(cell->text, out);
        else
            put_raw(cell, out);
        fputc(',', out);
    }
    if (view->has_counters)
        put_counters(&listing->content->tally, &row->counters, out);
    if (view->second_key)
        put_counters(&listing->content->tally, &row->second, out);
    if (marks)
        fprintf(out, "%d,%d,%d,%d,", marks->is_estimate, marks->is_slice, marks->is_cut_short,
                marks->is_approximate);
    fputs(profile_is_ir(listing->content->profile) ? "ir," : "", out);
    fprintf(out, "%d,%zu" LINE_END, listing->content->is_snapshot, listing->content->notes.count);
    return written;
}

static int put_listing(struct listing *listing, FILE *out, FILE *aside, struct error *error)
{
    struct marks found;
    const struct marks *marks =
        sections_mark(listing->content, listing->view, &found) ? &found : NULL;
    put_header(listing, marks, out);
    for (size_t position = 0; position < listing->shown && !ferror(out); position++) {
        const struct row *row = listing_row(listing, position);
        if (!row || !put_row(listing, row, marks, out))
            return error_no_memory(error);
    }
    content_put_warnings(listing->content, aside);
    if (listing->shown < listing->count)
        fprintf(aside, "sonde: note: Only the first %zu of %zu rows were written.\n",
                listing->shown, listing->count);
    return 0;
}

int csv_write(const struct content *content, const struct plan *plan, FILE *out, FILE *aside,
              struct error *error)
{
    struct listing listing;
    int result = listing_make(&listing, content, plan->views[0], LIST_ALL, plan->top, error);
    if (result == 0)
        result = put_listing(&listing, out, aside, error);
    listing_free(&listing);
    return result;
}
