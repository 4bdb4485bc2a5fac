/* How an analysis describes its tables, in profile/tables_NAME.c:
 *
 *     struct reuse_site {
 *         int32_t process;      (always first)
 *         int32_t instruction;
 *         uint64_t misses;
 *     };
 *
 *     #define ROW struct reuse_site
 *     FINDING_TABLE(reuse_sites, FINDING_INSTRUCTION(instruction), FINDING(misses));
 *     #undef ROW
 *
 * That defines `const struct table reuse_sites_table`, stored as `reuse_sites` with the columns
 * `id`, `process` and at most 30 more. Rows are read in the order of their processes, and within
 * one in the order in which they were added. They have no other key: several rows may refer to
 * the same instruction of the profile (code that was rewritten, a library loaded twice). */
#pragma once

#include "profile/schema.h"

/* The field's type decides the column's: bool, int32_t, uint32_t, an enum, int64_t, uint64_t,
 * double (finite), const char * (not NULL) or struct blob. */
#define FINDING(field)                                                                             \
    {                                                                                              \
        FINDING_FIELD(field)                                                                       \
    }
/* An integer or enum from `from` to `to`, which are at most INT64_MAX. Checked both ways. */
#define FINDING_RANGE(field, from, to)                                                             \
    {                                                                                              \
        FINDING_FIELD(field), .has_range = true, .least = (from), .most = (to)                     \
    }
#define FINDING_OPTIONAL_TEXT(field)                                                               \
    {                                                                                              \
        FINDING_FIELD(field), .is_optional = true                                                  \
    }

/* References, in fields of 32 bits. They are added as the stream's numbers, and read as rows of
 * `profile.instructions` or `profile.threads`. An optional one may be TRACE_NONE, which is read as
 * PROFILE_NONE. */
#define FINDING_INSTRUCTION(field) FINDING_REFERENCE(field, TABLE_INSTRUCTIONS, false)
#define FINDING_OPTIONAL_INSTRUCTION(field) FINDING_REFERENCE(field, TABLE_INSTRUCTIONS, true)
#define FINDING_THREAD(field) FINDING_REFERENCE(field, TABLE_THREADS, false)
#define FINDING_OPTIONAL_THREAD(field) FINDING_REFERENCE(field, TABLE_THREADS, true)

#define FINDING_TABLE(table_name, ...) FINDING_TABLE_SINCE(2, table_name, __VA_ARGS__)
/* A profile that has rows in the table is of that format, or a later one. */
#define FINDING_TABLE_SINCE(version, table_name, ...)                                              \
    static const struct column table_name##_columns[] = {                                          \
        {.name = "id", .type = COLUMN_INDEX},                                                      \
        FINDING_REFERENCE(process, TABLE_PROCESSES, false),                                        \
        __VA_ARGS__};                                                                              \
    _Static_assert(offsetof(ROW, process) == 0 && sizeof(ROW) <= FINDING_MOST_ROW_BYTES &&         \
                       LENGTH_OF(table_name##_columns) <= SCHEMA_MOST_COLUMNS,                     \
                   "a row starts with its process, and is not too large");                         \
    const struct table table_name##_table = {.name = #table_name,                                  \
                                             .since_version = (version),                           \
                                             .home = HOME_FINDINGS,                                \
                                             .row_size = sizeof(ROW),                              \
                                             .key_count = 1,                                       \
                                             .column_count = LENGTH_OF(table_name##_columns),      \
                                             .columns = table_name##_columns}

/* Takes one row. Its text and blobs last until it returns; a nonzero result stops the visit. */
typedef int finding_visitor(void *context, const void *row, struct error *error);

/* Each analysis's list of tables. All these lists end with NULL. */
extern const struct table *const *const finding_table_lists[];

/* The rest serves the macros above, and the code that stores rows. */

enum { FINDING_FIRST_OWN_COLUMN = 2, FINDING_MOST_ROW_BYTES = 512 };
enum { FINDING_MOST_VALUE_BYTES = 1 << 29 }; /* of one text or blob */

/* Room for any table's row. */
union finding_row {
    int32_t process;
    max_align_t alignment;
    char bytes[FINDING_MOST_ROW_BYTES];
};

#define FINDING_FIELD(field)                                                                       \
    .name = #field, .offset = offsetof(ROW, field),                                                \
    .type = _Generic(((ROW *)NULL)->field,                                                         \
        bool: COLUMN_BOOL,                                                                         \
        int32_t: COLUMN_INT32,                                                                     \
        uint32_t: COLUMN_UINT32,                                                                   \
        int64_t: COLUMN_INT64,                                                                     \
        uint64_t: COLUMN_INT64,                                                                    \
        double: COLUMN_REAL,                                                                       \
        char *: COLUMN_TEXT,                                                                       \
        const char *: COLUMN_TEXT,                                                                 \
        struct blob: COLUMN_BLOB)

#define FINDING_REFERENCE(field, table, optional)                                                  \
    {                                                                                              \
        .name = #field, .offset = offsetof(ROW, field),                                            \
        .type = _Generic(((ROW *)NULL)->field, int32_t                                             \
                         : COLUMN_REFERENCE, uint32_t                                              \
                         : COLUMN_REFERENCE),                                                      \
        .target = (table), .is_optional = (optional)                                               \
    }
