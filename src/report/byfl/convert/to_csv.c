/* The CSV of bfbin2csv. A table is its name, its header and its rows; or, in the flat form, a line
 * of table, row, column and value for each value. */
#include <inttypes.h>
#include <string.h>

#include "report/byfl/convert/convert.h"
#include "report/printable.h"

struct csv {
    const struct byfl_conversion *conversion;
    const char *separator;
    FILE *out;
    uint64_t table_count, row_count;
    bool failed; /* memory ran out */
};

/* A spreadsheet would take "-x" for a formula, and shows ="-x" as text. */
static void put_quoted(struct byfl_string string, FILE *out)
{
    fputs_unlocked(string.bytes[0] == '-' ? "=\"" : "\"", out);
    for (size_t i = 0; i < string.size; i++) {
        if (string.bytes[i] == '"')
            putc_unlocked('"', out);
        putc_unlocked(string.bytes[i], out);
    }
    putc_unlocked('"', out);
}

static void put_string(struct csv *csv, struct byfl_string string)
{
    if (!csv->conversion->is_for_terminal) {
        put_quoted(string, csv->out);
        return;
    }
    char *safe = byfl_safe_text(string, printable);
    if (safe)
        put_quoted((struct byfl_string){safe, strlen(safe)}, csv->out);
    csv->failed |= !safe;
    free(safe);
}

static void put_value(struct csv *csv, const struct byfl_cell *cell)
{
    if (cell->type == BYFL_STRING)
        put_string(csv, cell->string);
    else if (cell->type == BYFL_FLAG)
        fputs(cell->count ? "TRUE" : "FALSE", csv->out);
    else
        fprintf(csv->out, "%" PRIu64, cell->count);
}

static void put_name(struct csv *csv, const struct byfl_cell *cell)
{
    put_string(csv, cell->name);
}

static void put_line(struct csv *csv, const struct byfl_table *table,
                     void (*put)(struct csv *csv, const struct byfl_cell *cell))
{
    for (size_t i = 0; i < table->cell_count; i++) {
        if (i)
            fputs_unlocked(csv->separator, csv->out);
        put(csv, &table->cells[i]);
    }
    fputc('\n', csv->out);
}

static int begin_table(void *context, const struct byfl_table *table, struct error *error)
{
    (void)error;
    struct csv *csv = context;
    const struct byfl_conversion *how = csv->conversion;
    csv->row_count = 0;
    if (how->is_flat)
        return 0;
    /* A list of only names, only headers or only rows has no blank lines. */
    if (csv->table_count++ &&
        how->hides_table_names + how->hides_column_names + how->hides_data < 2)
        fputc('\n', csv->out);
    if (!how->hides_table_names) {
        put_string(csv, table->name);
        fputc('\n', csv->out);
    }
    if (!how->hides_column_names)
        put_line(csv, table, put_name);
    return 0;
}

static void put_flat(struct csv *csv, const struct byfl_table *table, const struct byfl_cell *cell)
{
    put_string(csv, table->name);
    fprintf(csv->out, "%s%" PRIu64 "%s", csv->separator, csv->row_count, csv->separator);
    put_name(csv, cell);
    fputs(csv->separator, csv->out);
    put_value(csv, cell);
    fputc('\n', csv->out);
}

static int take_row(void *context, const struct byfl_table *table, struct error *error)
{
    (void)error;
    struct csv *csv = context;
    csv->row_count++;
    if (csv->conversion->is_flat)
        for (size_t i = 0; i < table->cell_count; i++)
            put_flat(csv, table, &table->cells[i]);
    else if (!csv->conversion->hides_data)
        put_line(csv, table, put_value);
    return 0;
}

static int end_table(void *context, const struct byfl_table *table, struct error *error)
{
    (void)table;
    return ((struct csv *)context)->failed ? error_no_memory(error) : 0;
}

int byfl_to_csv(const struct byfl_source *source, FILE *out, struct error *error)
{
    struct csv csv = {source->conversion, source->conversion->separator ?: ",", .out = out};
    return byfl_source_read(source, &(struct byfl_sink){&csv, begin_table, take_row, end_table},
                            error);
}
