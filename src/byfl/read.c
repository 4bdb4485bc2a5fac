#include <endian.h>
#include <errno.h>
#include <inttypes.h>

#include "base/array.h"
#include "byfl/tables.h"

/* Strings lie in `names` and `values` one after another, each with a zero. Those arrays may move
 * until a row is complete, so a string has only its size before then. */
typedef ARRAY(char) string_store;

struct reader {
    FILE *in;
    const char *path;
    const struct byfl_sink *sink;
    struct error *error;
    uint64_t offset;

    struct byfl_table table;
    ARRAY(struct byfl_cell) cells;
    string_store names, values;
};

static int get(struct reader *reader, void *bytes, size_t size, const char *what)
{
    size_t got = fread_unlocked(bytes, 1, size, reader->in);
    reader->offset += got;
    if (got == size)
        return 0;
    if (ferror(reader->in))
        return error_system(reader->error, errno, "cannot read '%s' at byte %" PRIu64, reader->path,
                            reader->offset);
    return error_set(reader->error, "'%s' is cut short: it ends at byte %" PRIu64 ", within %s",
                     reader->path, reader->offset, what);
}

/* The byte, or -1. */
static int get_byte(struct reader *reader, int most, const char *what)
{
    uint8_t byte;
    if (get(reader, &byte, 1, what))
        return -1;
    if (byte > most)
        return error_set(reader->error,
                         "'%s' is damaged: byte %" PRIu64 " is %d, but %s takes 0 to %d there",
                         reader->path, reader->offset - 1, byte, what, most);
    return byte;
}

static int get_string(struct reader *reader, string_store *store, struct byfl_string *string,
                      const char *what)
{
    uint16_t size;
    if (get(reader, &size, sizeof size, what))
        return -1;
    string->size = be16toh(size);
    char *bytes = array_extend(store, string->size + 1);
    return bytes ? get(reader, bytes, string->size, what) : error_no_memory(reader->error);
}

static int get_value(struct reader *reader, struct byfl_cell *cell)
{
    if (cell->type == BYFL_STRING)
        return get_string(reader, &reader->values, &cell->string, "a string");
    if (cell->type == BYFL_FLAG) {
        int flag = get_byte(reader, 1, "a boolean");
        cell->count = flag;
        return flag < 0 ? -1 : 0;
    }
    int result = get(reader, &cell->count, sizeof cell->count, "a number");
    cell->count = be64toh(cell->count);
    return result;
}

static void place(struct byfl_string *string, const char **next)
{
    string->bytes = *next;
    *next += string->size + 1;
}

static int get_columns(struct reader *reader)
{
    for (int type; (type = get_byte(reader, BYFL_FLAG, "a list of columns")) != BYFL_END;) {
        struct byfl_cell cell = {.type = type};
        if (type < 0)
            return -1;
        if (reader->cells.count == BYFL_MOST_COLUMNS)
            return error_set(reader->error,
                             "'%s' has a table of more than %d columns, at byte %" PRIu64,
                             reader->path, BYFL_MOST_COLUMNS, reader->offset - 1);
        if (get_string(reader, &reader->names, &cell.name, "a column's name") ||
            (reader->table.layout == BYFL_KEYS && get_value(reader, &cell)))
            return -1;
        if (!array_push(&reader->cells, cell))
            return error_no_memory(reader->error);
    }
    const char *next = reader->names.items;
    place(&reader->table.name, &next);
    ARRAY_EACH (cell, &reader->cells)
        place(&cell->name, &next);
    reader->table.cells = reader->cells.items;
    reader->table.cell_count = reader->cells.count;
    return 0;
}

static int give_row(struct reader *reader)
{
    const char *next = reader->values.items;
    ARRAY_EACH (cell, &reader->cells)
        if (cell->type == BYFL_STRING)
            place(&cell->string, &next);
    reader->values.count = 0;
    return reader->sink->take_row(reader->sink->context, &reader->table, reader->error);
}

static int get_rows(struct reader *reader)
{
    for (int mark; (mark = get_byte(reader, BYFL_ROW, "a list of rows")) != BYFL_END;) {
        if (mark < 0)
            return -1;
        ARRAY_EACH (cell, &reader->cells)
            if (get_value(reader, cell))
                return -1;
        if (give_row(reader))
            return -1;
    }
    return 0;
}

static int get_table(struct reader *reader, enum byfl_layout layout)
{
    const struct byfl_sink *sink = reader->sink;
    reader->table.layout = layout;
    reader->cells.count = reader->names.count = 0;
    if (get_string(reader, &reader->names, &reader->table.name, "a table's name") ||
        get_columns(reader) || sink->begin_table(sink->context, &reader->table, reader->error) ||
        (layout == BYFL_KEYS ? give_row(reader) : get_rows(reader)))
        return -1;
    return sink->end_table(sink->context, &reader->table, reader->error);
}

static int get_tables(struct reader *reader)
{
    for (int layout; (layout = get_byte(reader, BYFL_KEYS, "the list of tables")) != BYFL_END;)
        if (layout < 0 || get_table(reader, layout))
            return -1;
    if (fgetc(reader->in) != EOF)
        return error_set(reader->error,
                         "'%s' is damaged: it goes on after its end mark at byte %" PRIu64,
                         reader->path, reader->offset - 1);
    return 0;
}

int byfl_read(FILE *in, const char *path, const struct byfl_sink *sink, struct error *error)
{
    struct reader reader = {in, path, sink, error, .offset = BYFL_MAGIC_BYTES};
    int result = get_tables(&reader);
    array_free(&reader.cells);
    array_free(&reader.names);
    array_free(&reader.values);
    return result;
}
