#include <endian.h>

#include "byfl/tables.h"

#define DOTS "..."

static void put_string(struct byfl_string string, FILE *out)
{
    size_t kept = string.size, dots = 0;
    if (kept > BYFL_MOST_STRING_BYTES) {
        dots = sizeof DOTS - 1;
        kept = BYFL_MOST_STRING_BYTES - dots;
        /* Not inside a character of UTF-8. */
        for (int back = 0; back < 3 && (string.bytes[kept] & 0xc0) == 0x80; back++)
            kept--;
    }
    uint16_t size = htobe16(kept + dots);
    fwrite_unlocked(&size, sizeof size, 1, out);
    fwrite_unlocked(string.bytes, 1, kept, out);
    if (dots)
        fputs(DOTS, out);
}

static void put_column(const struct byfl_cell *cell, FILE *out)
{
    fputc(cell->type, out);
    put_string(cell->name, out);
}

static void put_value(const struct byfl_cell *cell, FILE *out)
{
    uint64_t count = htobe64(cell->count);
    if (cell->type == BYFL_COUNT)
        fwrite_unlocked(&count, sizeof count, 1, out);
    else if (cell->type == BYFL_STRING)
        put_string(cell->string, out);
    else
        fputc(count != 0, out);
}

static int begin_table(void *out, const struct byfl_table *table, struct error *error)
{
    (void)error;
    fputc(table->layout, out);
    put_string(table->name, out);
    if (table->layout == BYFL_KEYS)
        return 0;
    for (size_t i = 0; i < table->cell_count; i++)
        put_column(&table->cells[i], out);
    fputc(BYFL_END, out);
    return 0;
}

/* Most of a row is counts, and one write for each would be most of the time. */
static size_t put_counts(const struct byfl_cell *cells, size_t cell_count, FILE *out)
{
    uint64_t counts[32];
    size_t n = 0;
    for (; n < cell_count && n < sizeof counts / sizeof *counts && cells[n].type == BYFL_COUNT; n++)
        counts[n] = htobe64(cells[n].count);
    fwrite_unlocked(counts, sizeof *counts, n, out);
    return n;
}

static int take_row(void *out, const struct byfl_table *table, struct error *error)
{
    (void)error;
    if (table->layout == BYFL_ROWS)
        fputc(BYFL_ROW, out);
    for (size_t i = 0; i < table->cell_count;) {
        if (table->layout == BYFL_KEYS)
            put_column(&table->cells[i], out);
        if (table->layout == BYFL_ROWS && table->cells[i].type == BYFL_COUNT)
            i += put_counts(&table->cells[i], table->cell_count - i, out);
        else
            put_value(&table->cells[i++], out);
    }
    return 0;
}

static int end_table(void *out, const struct byfl_table *table, struct error *error)
{
    (void)table, (void)error;
    fputc(BYFL_END, out);
    return 0;
}

struct byfl_sink byfl_write_start(FILE *out)
{
    fputs(BYFL_MAGIC, out);
    return (struct byfl_sink){out, begin_table, take_row, end_table};
}

void byfl_write_end(FILE *out)
{
    fputc(BYFL_END, out);
}
