/* One checked pass over one table of an open profile, for the reader. */
#pragma once

#include "profile/database.h"
#include "profile/row.h"

#define DAMAGED "'%s' is damaged: "

struct scanner {
    char *path;
    int format_version;
    struct database database;
    sqlite3_stmt *definitions, *digests;
    struct row_decoder decoder;
};

/* Says why the last call on the database failed. */
int scanner_fail(const struct scanner *scanner, struct error *error);
/* Once the database is open. */
int scanner_start(struct scanner *scanner, struct error *error);
void scanner_free(struct scanner *scanner);

/* Checks the table's definition. 1 if it is there, 0 if it is rightly absent, or -1. */
int scanner_find(struct scanner *scanner, const struct table *table, struct table_digest *stated,
                 struct error *error);

struct scan {
    struct scanner *scanner;
    const struct table *table;
    struct table_digest digest; /* of the rows before this one */
    struct value values[SCHEMA_MOST_COLUMNS];
    int64_t previous_key[SCHEMA_MOST_COLUMNS];
};

typedef int scan_taker(void *context, struct scan *scan, struct error *error);

/* Calls `take` for each row, by rising key, and then compares the checksum. */
int scanner_read(struct scanner *scanner, const struct table *table, scan_taker *take,
                 void *context, struct error *error);

/* For a taker: fills in a zeroed row, as row_decode() does. */
int scan_decode(struct scan *scan, void *row, struct error *error);
int scan_fail(const struct scan *scan, const char *fault, struct error *error);
