/* Byfl's tables as a stream, and the .byfl file that holds them. It is big-endian, and has no
 * padding, version or checksum:
 *
 *     file  = "BYFLBIN" table* 0
 *     table = 1 name (type name)* 0 (1 value...)* 0      columns, then rows
 *           | 2 name (type name value)* 0                keys and values
 *
 * A name or string is a 16-bit count and that many bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

#define BYFL_MAGIC "BYFLBIN"

enum { BYFL_MAGIC_BYTES = sizeof BYFL_MAGIC - 1, BYFL_MOST_STRING_BYTES = UINT16_MAX };
enum { BYFL_MOST_COLUMNS = 1 << 20 }; /* that are read */

/* The numbers are the file's. */
enum byfl_mark { BYFL_END = 0, BYFL_ROW = 1 };
enum byfl_layout { BYFL_ROWS = 1, BYFL_KEYS = 2 };
enum byfl_type { BYFL_COUNT = 1, BYFL_STRING = 2, BYFL_FLAG = 3 };

/* Any bytes, and a zero after them. */
struct byfl_string {
    const char *bytes;
    size_t size;
};

struct byfl_cell {
    enum byfl_type type;
    struct byfl_string name;
    uint64_t count; /* also a flag */
    struct byfl_string string;
};

/* A table of keys has just one row. */
struct byfl_table {
    enum byfl_layout layout;
    struct byfl_string name;
    const struct byfl_cell *cells; /* the columns; for `take_row`, with their values */
    size_t cell_count;
};

/* Takes tables. A nonzero result stops the stream. */
struct byfl_sink {
    void *context;
    int (*begin_table)(void *context, const struct byfl_table *table, struct error *error);
    int (*take_row)(void *context, const struct byfl_table *table, struct error *error);
    int (*end_table)(void *context, const struct byfl_table *table, struct error *error);
};

/* Reads what follows the magic, and holds one row at a time. `path` is for messages. */
int byfl_read(FILE *in, const char *path, const struct byfl_sink *sink, struct error *error);

/* Writes the magic, and gives a sink for the tables. A string that is too long is cut, and ends in
 * "...". The caller checks that writing succeeded. */
struct byfl_sink byfl_write_start(FILE *out);
void byfl_write_end(FILE *out);
