/* Between rows and stored values. Refuses whatever a consumer could trip over. */
#pragma once

#include <sqlite3.h>

#include "profile/schema.h"

/* A field that holds one value by itself: a number, text or a blob. Nothing is copied. */
struct value row_get(const struct column *column, const void *row);
void row_set(const struct column *column, void *row, const struct value *value);
/* Whether a value has its column's range, references aside. */
bool row_value_fits(const struct column *column, const struct value *value);

enum row_verdict { ROW_SOUND, ROW_UNSOUND, ROW_NO_MEMORY };

struct row_decoder {
    const struct profile *profile;    /* the tables read so far */
    uint64_t row_counts[TABLE_COUNT]; /* of the table being read: the rows before this one */
    const struct column *at_fault;    /* after ROW_UNSOUND */
};

/* Takes the statement's present row, if each value has its column's type and range. The values
 * last until the next step. */
enum row_verdict row_fetch(struct row_decoder *decoder, const struct table *table,
                           sqlite3_stmt *select, struct value *values);
/* Fills in a zeroed row from fetched values. Even on failure, the row owns what it points to;
 * but a finding only borrows it from the values. */
enum row_verdict row_decode(struct row_decoder *decoder, const struct table *table,
                            const struct value *values, void *row);
