/* Turns a .byfl file into CSV, JSON or SQLite, a row at a time. */
#pragma once

#include "base/array.h"
#include "byfl/tables.h"

enum byfl_target { BYFL_TO_CSV, BYFL_TO_JSON, BYFL_TO_SQLITE };

/* All zeros gives every table, as bfbin2csv does by default. */
struct byfl_conversion {
    enum byfl_target target;
    ARRAY(const char *) included, excluded; /* tables, by name */

    /* For CSV. */
    const char *separator; /* NULL for a comma */
    bool is_flat, hides_table_names, hides_column_names, hides_data;
    bool is_for_terminal; /* control characters are escaped */
};

/* `in` is just past its magic. For SQLite, `out` must be an empty regular file that can be read
 * too. After a failure, `out` may hold the rows before the fault. */
int byfl_convert(FILE *in, const char *path, const struct byfl_conversion *conversion, FILE *out,
                 struct error *error);

/* The rest is for the files of this folder. */

struct byfl_source {
    FILE *in;
    const char *path;
    const struct byfl_conversion *conversion;
};

/* Gives `sink` the chosen tables. Fails if one that is included is missing. */
int byfl_source_read(const struct byfl_source *source, const struct byfl_sink *sink,
                     struct error *error);

/* From malloc, with \xNN for each zero byte, and as `make_safe` of report/printable.h has the rest.
 * NULL if memory ran out. */
char *byfl_safe_text(struct byfl_string string, char *(*make_safe)(const char *text));

int byfl_to_csv(const struct byfl_source *source, FILE *out, struct error *error);
int byfl_to_json(const struct byfl_source *source, FILE *out, struct error *error);
int byfl_to_sqlite(const struct byfl_source *source, int descriptor, struct error *error);
