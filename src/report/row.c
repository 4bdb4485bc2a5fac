#include <math.h>
#include <stdarg.h>

#include "report/view.h"

static void add_cell(struct row *row, struct cell cell)
{
    row->failed |= !array_push(&row->cells, cell);
}

void row_empty(struct row *row)
{
    add_cell(row, (struct cell){.kind = CELL_EMPTY});
}

void row_absent(struct row *row)
{
    add_cell(row, (struct cell){.kind = CELL_ABSENT});
}

void row_signed(struct row *row, int64_t integer)
{
    add_cell(row, (struct cell){CELL_SIGNED, .integer = integer});
}

void row_share(struct row *row, uint64_t part, uint64_t whole)
{
    row_real(row, whole ? (double)part / (double)whole : NAN);
}

void row_count(struct row *row, uint64_t count)
{
    add_cell(row, (struct cell){CELL_COUNT, .count = count});
}

void row_id(struct row *row, int64_t id)
{
    add_cell(row, (struct cell){id < 0 ? CELL_EMPTY : CELL_COUNT, .count = id});
}

void row_real(struct row *row, double real)
{
    add_cell(row, (struct cell){isfinite(real) ? CELL_REAL : CELL_EMPTY, .real = real});
}

void row_text(struct row *row, const char *text)
{
    add_cell(row, (struct cell){text ? CELL_TEXT : CELL_EMPTY, .text = text});
}

void row_format(struct row *row, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        row->failed = true;
    } else if (array_push(&row->strings, text)) {
        row_text(row, text);
    } else {
        row->failed = true;
        free(text);
    }
}

size_t row_begin_list(struct row *row)
{
    add_cell(row, (struct cell){.kind = CELL_LIST});
    return row->cells.count;
}

void row_end_list(struct row *row, size_t list)
{
    if (!row->failed)
        row->cells.items[list - 1].count = row->cells.count - list;
}

void row_clear(struct row *row)
{
    ARRAY_EACH (string, &row->strings)
        free(*string);
    row->strings.count = row->cells.count = 0;
}

void row_free(struct row *row)
{
    row_clear(row);
    array_free(&row->strings);
    array_free(&row->cells);
}
