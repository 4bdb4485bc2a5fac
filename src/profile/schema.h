/* The tables of a profile, described once for the writer and the reader. */
#pragma once

#include "profile/profile.h"

enum { SCHEMA_APPLICATION_ID = 0x534f4e44 /* "SOND" */, SCHEMA_MOST_COLUMNS = 32 };

/* Holds each table's row count and checksum. */
#define SCHEMA_CONTENTS                                                                            \
    "CREATE TABLE contents (name TEXT NOT NULL, row_count INTEGER NOT NULL, "                      \
    "checksum INTEGER NOT NULL)"

/* A table comes after those it refers to. */
enum table_id {
    TABLE_RUNS,
    TABLE_ARGUMENTS,
    TABLE_OPTIONS,
    TABLE_NOTES,
    TABLE_CACHES,
    TABLE_PROCESSES,
    TABLE_THREADS,
    TABLE_REGIONS,
    TABLE_REGION_ENTRIES,
    TABLE_MODULES,
    TABLE_UNITS, /* tells the level, so it is read before the blocks */
    TABLE_FILES,
    TABLE_FUNCTIONS,
    TABLE_LOCATIONS,
    TABLE_BLOCKS,
    TABLE_INSTRUCTIONS,
    TABLE_ANALYSES,
    TABLE_ALIASES,
    TABLE_EXECUTIONS,
    TABLE_EDGES,
    TABLE_SUMS,
    TABLE_COUNT,
};

enum table_home {
    HOME_PROFILE,  /* an array in struct profile */
    HOME_RUN,      /* an array in each struct profile_run */
    HOME_STREAM,   /* passed to a sink; integers only */
    HOME_FINDINGS, /* an analysis's own (profile/finding_table.h); stored only if it has rows */
};

enum column_type {
    COLUMN_INDEX,     /* no field: the row's place in its array */
    COLUMN_RUN,       /* no field: the run whose array holds the row */
    COLUMN_REFERENCE, /* int32_t; to its own table, only to an earlier row */
    COLUMN_INT32,     /* or an enum */
    COLUMN_UINT32,
    COLUMN_INT64, /* signed or not */
    COLUMN_BOOL,
    COLUMN_SECONDS,   /* double */
    COLUMN_REAL,      /* double */
    COLUMN_BLOB,      /* struct blob */
    COLUMN_TEXT,      /* char * */
    COLUMN_CODE,      /* a block's `bytes` and `size` */
    COLUMN_LOCATIONS, /* a block's `locations`, as a JSON array */
};

struct column {
    const char *name;
    enum column_type type;
    size_t offset;
    bool is_optional; /* text may be NULL, a reference PROFILE_NONE */
    bool has_range;
    enum table_id target; /* of a reference */
    int64_t least, most;
};

struct table {
    const char *name;
    int since_version; /* in an older file the table is absent, and reads as empty */
    enum table_home home;
    size_t array_offset, row_size;
    int key_count; /* the first columns */
    int column_count;
    const struct column *columns;
};

extern const struct table schema_tables[TABLE_COUNT];

/* Whether the table is left out of a file when it has no rows. */
static inline bool schema_is_optional(const struct table *table)
{
    return table->since_version > 1;
}

/* One field as it is stored: bytes for text and blobs, otherwise a number. NULL is all zeros. */
struct value {
    union {
        int64_t integer;
        double real;
    };
    const void *bytes;
    size_t size;
};

/* What `contents` says of a table. */
struct table_digest {
    uint64_t row_count, checksum;
};

/* SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT or SQLITE_BLOB. */
int schema_storage(const struct column *column);
void schema_digest_row(struct table_digest *digest, const struct table *table,
                       const struct value *values);

/* SQL text for sqlite3_free, or NULL when memory runs out. */
char *schema_create_sql(const struct table *table);
char *schema_insert_sql(const struct table *table, int row_count);
char *schema_select_sql(const struct table *table);

/* The table's array in `home`, which is a profile or a run. */
const char *schema_rows(const struct table *table, const void *home, size_t *count);
/* Adds a zeroed row to that array; NULL when memory runs out. */
void *schema_add_row(const struct table *table, void *home);
