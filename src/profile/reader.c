#include "profile/reader.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/database.h"
#include "profile/row.h"

#define DAMAGED "'%s' is damaged: "

struct profile_reader {
    char *path;
    int descriptor, format_version;
    struct database database;
    struct table_digest digests[TABLE_COUNT]; /* as the writer stated them */
    struct row_decoder decoder;
    struct profile profile;
};

/* The start of an SQLite file. Numbers are big-endian. */
struct file_header {
    char magic[16];
    uint16_t page_bytes; /* 1 stands for 65536 */
    char unused_1[10];
    uint32_t page_count;
    char unused_2[28];
    uint32_t user_version;
    char unused_3[4];
    uint32_t application_id;
};

static int fail_system(const struct profile_reader *reader, int cause, struct error *error)
{
    return error_system(error, cause, "cannot read '%s'", reader->path);
}

static int fail_database(const struct profile_reader *reader, struct error *error)
{
    if (reader->database.cause)
        return fail_system(reader, reader->database.cause, error);
    if (sqlite3_errcode(reader->database.connection) == SQLITE_NOMEM)
        return fail_system(reader, ENOMEM, error);
    return error_set(error, DAMAGED "%s", reader->path, database_failure(&reader->database));
}

/* Read here rather than through SQLite, which has one message for most of these. */
static int check_header(struct profile_reader *reader, off_t file_bytes, struct error *error)
{
    const char *path = reader->path;
    struct file_header header = {0};
    ssize_t size = pread(reader->descriptor, &header, sizeof header, 0);
    if (size < 0)
        return fail_system(reader, errno, error);
    if (size == 0)
        return error_set(error, "'%s' is not a Sonde profile: it is empty", path);
    if (memcmp(header.magic, "SQLite format 3", sizeof header.magic) != 0)
        return error_set(error, "'%s' is not a Sonde profile", path);
    if (size < (ssize_t)sizeof header)
        return error_set(error, "'%s' is cut short: it has only %zd bytes", path, size);
    if (be32toh(header.application_id) != SCHEMA_APPLICATION_ID)
        return error_set(error, "'%s' is an SQLite database, but not a Sonde profile", path);

    reader->format_version = (int32_t)be32toh(header.user_version);
    if (reader->format_version > PROFILE_FORMAT_VERSION)
        return error_set(error,
                         "'%s' needs a newer Sonde: it has format %d; this one reads up to %d",
                         path, reader->format_version, PROFILE_FORMAT_VERSION);
    if (reader->format_version < 1)
        return error_set(error, DAMAGED "it has no format version", path);

    int64_t page_bytes = be16toh(header.page_bytes) == 1 ? 65536 : be16toh(header.page_bytes);
    int64_t stated_bytes = page_bytes * be32toh(header.page_count);
    if (file_bytes < stated_bytes)
        return error_set(error, "'%s' is cut short: it has %jd of its %" PRId64 " bytes", path,
                         (intmax_t)file_bytes, stated_bytes);
    return 0;
}

static int open_database(struct profile_reader *reader, struct error *error)
{
    /* O_NONBLOCK, or opening a FIFO would wait for a writer. */
    reader->descriptor = open(reader->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return fail_system(reader, errno, error);
    if (S_ISDIR(status.st_mode))
        return fail_system(reader, EISDIR, error);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "cannot read '%s': a profile must be a regular file", reader->path);
    if (check_header(reader, status.st_size, error))
        return -1;
    if (database_open(&reader->database, reader->descriptor, false) != SQLITE_OK)
        return fail_database(reader, error);
    sqlite3 *connection = reader->database.connection;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, true, NULL);
    if (sqlite3_exec(connection,
                     "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;"
                     "PRAGMA temp_store = MEMORY",
                     NULL, NULL, NULL) != SQLITE_OK)
        return fail_database(reader, error);
    return 0;
}

static int prepare(struct profile_reader *reader, const char *sql, sqlite3_stmt **statement,
                   struct error *error)
{
    if (sqlite3_prepare_v2(reader->database.connection, sql, -1, statement, NULL) != SQLITE_OK)
        return fail_database(reader, error);
    return 0;
}

/* Steps to the row that `query` finds for a table's name. */
static int find_row(struct profile_reader *reader, sqlite3_stmt *query, const char *name,
                    const char *what_is_missing, struct error *error)
{
    sqlite3_reset(query);
    sqlite3_bind_text(query, 1, name, -1, SQLITE_STATIC);
    int result = sqlite3_step(query);
    if (result == SQLITE_DONE)
        return error_set(error, DAMAGED "%s '%s' is missing", reader->path, what_is_missing, name);
    return result == SQLITE_ROW ? 0 : fail_database(reader, error);
}

/* With the very same definition, reading a table runs no view, module or expression of the file's
 * choosing. */
static int check_definition(struct profile_reader *reader, sqlite3_stmt *definitions,
                            const char *name, const char *expected, struct error *error)
{
    if (!expected)
        return error_no_memory(error);
    if (find_row(reader, definitions, name, "table", error))
        return -1;
    const char *found = (const char *)sqlite3_column_text(definitions, 0);
    if (!found || strcmp(found, expected) != 0)
        return error_set(error, DAMAGED "'%s' is not the table that Sonde wrote", reader->path,
                         name);
    return 0;
}

static bool has_table(const struct profile_reader *reader, enum table_id id)
{
    return schema_tables[id].since_version <= reader->format_version;
}

static int check_definitions(struct profile_reader *reader, struct error *error)
{
    sqlite3_stmt *definitions;
    if (prepare(reader, "SELECT sql FROM sqlite_master WHERE name = ?", &definitions, error))
        return -1;
    int result = check_definition(reader, definitions, "contents", SCHEMA_CONTENTS, error);
    for (enum table_id id = 0; id < TABLE_COUNT && !result; id++) {
        if (!has_table(reader, id))
            continue;
        char *expected = schema_create_sql(&schema_tables[id]);
        result = check_definition(reader, definitions, schema_tables[id].name, expected, error);
        sqlite3_free(expected);
    }
    sqlite3_finalize(definitions);
    return result;
}

static int read_digests(struct profile_reader *reader, struct error *error)
{
    sqlite3_stmt *digests;
    if (prepare(reader, "SELECT row_count, checksum FROM contents NOT INDEXED WHERE name = ?",
                &digests, error))
        return -1;
    int result = 0;
    for (enum table_id id = 0; id < TABLE_COUNT && !result; id++) {
        if (!has_table(reader, id))
            continue;
        result = find_row(reader, digests, schema_tables[id].name, "the checksum of", error);
        reader->digests[id].row_count = sqlite3_column_int64(digests, 0);
        reader->digests[id].checksum = sqlite3_column_int64(digests, 1);
    }
    sqlite3_finalize(digests);
    return result;
}

/* One pass over one table. */
struct scan {
    struct profile_reader *reader;
    enum table_id id;
    const struct profile_sink *sink; /* for a streamed table */
    struct table_digest digest;      /* of the rows before this one */
    struct value values[SCHEMA_MOST_COLUMNS];
    int64_t previous_key[SCHEMA_MOST_COLUMNS];
};

static int fail_row(const struct scan *scan, const char *fault, const char *object,
                    struct error *error)
{
    return error_set(error, DAMAGED "row %" PRIu64 " of '%s' %s%s", scan->reader->path,
                     scan->digest.row_count + 1, schema_tables[scan->id].name, fault, object);
}

static int check_verdict(const struct scan *scan, enum row_verdict verdict, struct error *error)
{
    if (verdict == ROW_UNSOUND)
        return fail_row(scan, "has an impossible ", scan->reader->decoder.at_fault->name, error);
    return verdict == ROW_SOUND ? 0 : error_no_memory(error);
}

/* The checksum is blind to order, and a damaged tree can lead back to a page already read. */
static int check_key_rises(struct scan *scan, struct error *error)
{
    int order = scan->digest.row_count == 0;
    for (int at = 0; at < schema_tables[scan->id].key_count; at++) {
        if (order == 0)
            order = COMPARE(scan->values[at].integer, scan->previous_key[at]);
        scan->previous_key[at] = scan->values[at].integer;
    }
    return order > 0 ? 0 : fail_row(scan, "is out of order", "", error);
}

static int keep_row(struct scan *scan, struct error *error)
{
    const struct table *table = &schema_tables[scan->id];
    struct profile_reader *reader = scan->reader;
    void *home = &reader->profile;
    if (table->home == HOME_RUN)
        home = &reader->profile.runs.items[scan->values[0].integer];
    size_t count;
    schema_rows(table, home, &count);
    if ((size_t)scan->values[table->key_count - 1].integer != count)
        return fail_row(scan, "follows a missing row", "", error);
    void *row = schema_add_row(table, home);
    if (!row)
        return error_no_memory(error);
    if (check_verdict(scan, row_decode(&reader->decoder, table, scan->values, row), error))
        return -1;
    reader->decoder.row_counts[scan->id]++;
    return 0;
}

static int pass_row_on(struct scan *scan, struct error *error)
{
    union {
        struct profile_execution execution;
        struct profile_edge edge;
        struct profile_sum sum;
    } row;
    memset(&row, 0, sizeof row);
    const struct table *table = &schema_tables[scan->id];
    if (check_verdict(scan, row_decode(&scan->reader->decoder, table, scan->values, &row), error))
        return -1;
    const struct profile_sink *sink = scan->sink;
    if (scan->id == TABLE_EXECUTIONS)
        return sink->execution(sink->context, &row.execution, error);
    if (scan->id == TABLE_EDGES)
        return sink->edge(sink->context, &row.edge, error);
    return sink->sum(sink->context, &row.sum, error);
}

static int scan_rows(struct scan *scan, sqlite3_stmt *select, struct error *error)
{
    const struct table *table = &schema_tables[scan->id];
    int step;
    while ((step = sqlite3_step(select)) == SQLITE_ROW) {
        enum row_verdict verdict = row_fetch(&scan->reader->decoder, table, select, scan->values);
        if (check_verdict(scan, verdict, error) || check_key_rises(scan, error) ||
            (scan->sink ? pass_row_on(scan, error) : keep_row(scan, error)))
            return -1;
        schema_digest_row(&scan->digest, table, scan->values);
    }
    return step == SQLITE_DONE ? 0 : fail_database(scan->reader, error);
}

static int check_digest(const struct scan *scan, struct error *error)
{
    const char *path = scan->reader->path, *name = schema_tables[scan->id].name;
    const struct table_digest *stated = &scan->reader->digests[scan->id];
    if (scan->digest.row_count != stated->row_count)
        return error_set(error, DAMAGED "'%s' has %" PRIu64 " rows instead of %" PRIu64, path, name,
                         scan->digest.row_count, stated->row_count);
    if (scan->digest.checksum != stated->checksum)
        return error_set(error, DAMAGED "'%s' does not match its checksum", path, name);
    return 0;
}

static int read_table(struct profile_reader *reader, enum table_id id,
                      const struct profile_sink *sink, struct error *error)
{
    if (!has_table(reader, id))
        return 0;
    char *sql = schema_select_sql(&schema_tables[id]);
    if (!sql)
        return error_no_memory(error);
    struct scan scan = {.reader = reader, .id = id, .sink = sink};
    sqlite3_stmt *select = NULL;
    bool failed = prepare(reader, sql, &select, error) || scan_rows(&scan, select, error) ||
                  check_digest(&scan, error);
    sqlite3_finalize(select);
    sqlite3_free(sql);
    return failed ? -1 : 0;
}

static int load(struct profile_reader *reader, struct error *error)
{
    if (open_database(reader, error) || check_definitions(reader, error) ||
        read_digests(reader, error))
        return -1;
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        if (schema_tables[id].home != HOME_STREAM && read_table(reader, id, NULL, error))
            return -1;
    return 0;
}

int profile_reader_open(const char *path, struct profile_reader **opened, struct error *error)
{
    *opened = NULL;
    struct profile_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return error_no_memory(error);
    reader->descriptor = -1;
    reader->decoder.profile = &reader->profile;
    reader->path = strdup(path);
    int result = reader->path ? load(reader, error) : error_no_memory(error);
    if (result)
        profile_reader_close(reader);
    else
        *opened = reader;
    return result;
}

const struct profile *profile_reader_profile(const struct profile_reader *reader)
{
    return &reader->profile;
}

int profile_reader_format_version(const struct profile_reader *reader)
{
    return reader->format_version;
}

int profile_reader_stream(struct profile_reader *reader, const struct profile_sink *sink,
                          struct error *error)
{
    bool failed = (sink->execution && read_table(reader, TABLE_EXECUTIONS, sink, error)) ||
                  (sink->edge && read_table(reader, TABLE_EDGES, sink, error)) ||
                  (sink->sum && read_table(reader, TABLE_SUMS, sink, error));
    return failed ? -1 : 0;
}

void profile_reader_close(struct profile_reader *reader)
{
    if (!reader)
        return;
    database_close(&reader->database);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    profile_free(&reader->profile);
    free(reader->path);
    free(reader);
}
