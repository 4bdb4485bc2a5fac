#include "profile/scan.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

int scanner_fail(const struct scanner *scanner, struct error *error)
{
    const struct database *database = &scanner->database;
    if (database->cause || sqlite3_errcode(database->connection) == SQLITE_NOMEM)
        return error_system(error, database->cause ? database->cause : ENOMEM, "cannot read '%s'",
                            scanner->path);
    return error_set(error, DAMAGED "%s", scanner->path, database_failure(database));
}

static int prepare(struct scanner *scanner, const char *sql, sqlite3_stmt **statement,
                   struct error *error)
{
    if (sqlite3_prepare_v2(scanner->database.connection, sql, -1, statement, NULL) != SQLITE_OK)
        return scanner_fail(scanner, error);
    return 0;
}

/* Steps to the row that `query` finds for a table's name. 1 if there is one, 0 if not, or -1. */
static int find_row(struct scanner *scanner, sqlite3_stmt *query, const char *name,
                    struct error *error)
{
    sqlite3_reset(query);
    sqlite3_bind_text(query, 1, name, -1, SQLITE_STATIC);
    int result = sqlite3_step(query);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        return scanner_fail(scanner, error);
    return result == SQLITE_ROW;
}

/* With the very same definition, reading a table runs no view, module or expression of the file's
 * choosing. */
static int check_definition(struct scanner *scanner, const char *name, const char *expected,
                            struct error *error)
{
    if (!expected)
        return error_no_memory(error);
    int count = find_row(scanner, scanner->definitions, name, error);
    if (count <= 0)
        return count ? -1 : error_set(error, DAMAGED "table '%s' is missing", scanner->path, name);
    const char *found = (const char *)sqlite3_column_text(scanner->definitions, 0);
    if (!found || strcmp(found, expected) != 0)
        return error_set(error, DAMAGED "'%s' is not the table that Sonde wrote", scanner->path,
                         name);
    return 0;
}

int scanner_start(struct scanner *scanner, struct error *error)
{
    bool has_failed =
        prepare(scanner, "SELECT sql FROM sqlite_master WHERE name = ?", &scanner->definitions,
                error) ||
        check_definition(scanner, "contents", SCHEMA_CONTENTS, error) ||
        prepare(scanner, "SELECT row_count, checksum FROM contents NOT INDEXED WHERE name = ?",
                &scanner->digests, error);
    return has_failed ? -1 : 0;
}

void scanner_free(struct scanner *scanner)
{
    sqlite3_finalize(scanner->definitions);
    sqlite3_finalize(scanner->digests);
    database_close(&scanner->database);
    free(scanner->path);
}

int scanner_find(struct scanner *scanner, const struct table *table, struct table_digest *stated,
                 struct error *error)
{
    if (table->since_version > scanner->format_version)
        return 0;
    int is_listed = find_row(scanner, scanner->digests, table->name, error);
    if (is_listed < 0)
        return -1;
    char *expected = schema_create_sql(table);
    struct error cause;
    int result = check_definition(scanner, table->name, expected, &cause);
    sqlite3_free(expected);
    /* The user may have a table of that name. */
    if (result && expected && !is_listed && schema_is_optional(table))
        return 0;
    if (result)
        return error_set(error, "%s", cause.message);
    if (!is_listed)
        return error_set(error, DAMAGED "the checksum of '%s' is missing", scanner->path,
                         table->name);
    stated->row_count = sqlite3_column_int64(scanner->digests, 0);
    stated->checksum = sqlite3_column_int64(scanner->digests, 1);
    return 1;
}

static int fail_row(const struct scan *scan, const char *fault, const char *object,
                    struct error *error)
{
    return error_set(error, DAMAGED "row %" PRIu64 " of '%s' %s%s", scan->scanner->path,
                     scan->digest.row_count + 1, scan->table->name, fault, object);
}

int scan_fail(const struct scan *scan, const char *fault, struct error *error)
{
    return fail_row(scan, fault, "", error);
}

static int check_verdict(const struct scan *scan, enum row_verdict verdict, struct error *error)
{
    if (verdict == ROW_UNSOUND)
        return fail_row(scan, "has an impossible ", scan->scanner->decoder.at_fault->name, error);
    return verdict == ROW_SOUND ? 0 : error_no_memory(error);
}

/* The checksum is blind to order, and a damaged tree can lead back to a page already read. */
static int check_key_rises(struct scan *scan, struct error *error)
{
    int order = scan->digest.row_count == 0;
    for (int at = 0; at < scan->table->key_count; at++) {
        if (order == 0)
            order = COMPARE(scan->values[at].integer, scan->previous_key[at]);
        scan->previous_key[at] = scan->values[at].integer;
    }
    return order > 0 ? 0 : scan_fail(scan, "is out of order", error);
}

int scan_decode(struct scan *scan, void *row, struct error *error)
{
    return check_verdict(scan, row_decode(&scan->scanner->decoder, scan->table, scan->values, row),
                         error);
}

static int scan_rows(struct scan *scan, sqlite3_stmt *select, scan_taker *take, void *context,
                     struct error *error)
{
    int step;
    while ((step = sqlite3_step(select)) == SQLITE_ROW) {
        enum row_verdict verdict =
            row_fetch(&scan->scanner->decoder, scan->table, select, scan->values);
        if (check_verdict(scan, verdict, error) || check_key_rises(scan, error) ||
            take(context, scan, error))
            return -1;
        schema_digest_row(&scan->digest, scan->table, scan->values);
    }
    return step == SQLITE_DONE ? 0 : scanner_fail(scan->scanner, error);
}

static int check_digest(const struct scan *scan, const struct table_digest *stated,
                        struct error *error)
{
    const char *path = scan->scanner->path, *name = scan->table->name;
    if (scan->digest.row_count != stated->row_count)
        return error_set(error, DAMAGED "'%s' has %" PRIu64 " rows instead of %" PRIu64, path, name,
                         scan->digest.row_count, stated->row_count);
    if (scan->digest.checksum != stated->checksum)
        return error_set(error, DAMAGED "'%s' does not match its checksum", path, name);
    return 0;
}

int scanner_read(struct scanner *scanner, const struct table *table, scan_taker *take,
                 void *context, struct error *error)
{
    struct table_digest stated;
    int is_there = scanner_find(scanner, table, &stated, error);
    if (is_there <= 0)
        return is_there;
    char *sql = schema_select_sql(table);
    if (!sql)
        return error_no_memory(error);
    struct scan scan = {.scanner = scanner, .table = table};
    sqlite3_stmt *select = NULL;
    bool has_failed = prepare(scanner, sql, &select, error) ||
                      scan_rows(&scan, select, take, context, error) ||
                      check_digest(&scan, &stated, error);
    sqlite3_finalize(select);
    sqlite3_free(sql);
    return has_failed ? -1 : 0;
}
