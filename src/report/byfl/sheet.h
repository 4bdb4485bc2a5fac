/* Writes the model's tables. A function that describes a row names each column as it gives its
 * value; the header comes from describing a row of zeros. */
#pragma once

#include "byfl/tables.h"
#include "report/byfl/model.h"

struct sheet {
    const struct byfl_model *model;
    struct byfl_sink sink;
    struct error *error;
    bool has_failed; /* `error` says why, and nothing more is written */

    struct byfl_table table;
    ARRAY(struct byfl_cell) cells;
    profile_strings strings; /* made for this row */
};

/* Texts must last until the row is written. NULL stands for an empty one. */
void sheet_count(struct sheet *sheet, const char *name, uint64_t count);
void sheet_flag(struct sheet *sheet, const char *name, bool flag);
void sheet_text(struct sheet *sheet, const char *name, const char *text);
/* A text that lasts so long. */
const char *sheet_format(struct sheet *sheet, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The same of a text from malloc, or NULL if that failed. */
const char *sheet_own(struct sheet *sheet, char *text);
/* Notes that memory ran out, unless it has not. Returns its argument. */
bool sheet_check(struct sheet *sheet, bool has_memory);

/* Groups of columns. A function or file may be PROFILE_NONE. */
void sheet_function(struct sheet *sheet, int32_t function);
void sheet_line(struct sheet *sheet, const char *file, uint64_t line);
void sheet_location(struct sheet *sheet, const struct profile_location *location_or_null);
/* The counters from `first` to `last`, both included, that are known. */
void sheet_counters(struct sheet *sheet, const struct ir_classic *counts, const bool *is_unknown,
                    enum ir_classic_counter first, enum ir_classic_counter last);
const char *sheet_file(const struct sheet *sheet, int32_t file);

/* Each of these takes the cells that have been given since the last. */
void sheet_put_keys(struct sheet *sheet, const char *name);
void sheet_put_header(struct sheet *sheet, const char *name);
void sheet_put_row(struct sheet *sheet);
void sheet_end_rows(struct sheet *sheet);

/* A whole table, from a function that describes one item of an ARRAY. */
#define SHEET_PUT_ARRAY(sheet, name, array, describe, ...)                                         \
    do {                                                                                           \
        describe(sheet, &(__typeof__(*(array)->items)){__VA_ARGS__});                              \
        sheet_put_header(sheet, name);                                                             \
        ARRAY_EACH (item, array) {                                                                 \
            describe(sheet, item);                                                                 \
            sheet_put_row(sheet);                                                                  \
        }                                                                                          \
        sheet_end_rows(sheet);                                                                     \
    } while (0)

/* In the order of the file. */
void byfl_put_block_tables(struct sheet *sheet);    /* tables_code.c */
void byfl_put_function_tables(struct sheet *sheet); /* tables_code.c */
void byfl_put_data_tables(struct sheet *sheet);     /* tables_data.c */
void byfl_put_scope_tables(struct sheet *sheet,
                           const struct byfl_scope *scope); /* tables_scope.c */
void byfl_put_cache_tables(struct sheet *sheet);            /* tables_data.c */
void byfl_put_run_tables(struct sheet *sheet);              /* tables_run.c */

int byfl_write_tables(const struct byfl_model *model, FILE *out, struct error *error);
