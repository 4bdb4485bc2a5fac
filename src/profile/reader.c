#include "profile/reader.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/scan.h"

/* A table of findings that has been read whole. */
struct held_table {
    const struct table *table;
    ARRAY(char) rows;
};

struct profile_reader {
    int descriptor;
    struct scanner scanner;
    struct profile profile;
    ARRAY(struct held_table) held_tables;
    ARRAY(void *) held_values; /* their text and blobs */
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
    return error_system(error, cause, "cannot read '%s'", reader->scanner.path);
}

/* Read here rather than through SQLite, which has one message for most of these. */
static int check_header(struct profile_reader *reader, off_t file_bytes, struct error *error)
{
    const char *path = reader->scanner.path;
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

    reader->scanner.format_version = (int32_t)be32toh(header.user_version);
    if (reader->scanner.format_version > PROFILE_FORMAT_VERSION)
        return error_set(error,
                         "'%s' needs a newer Sonde: it has format %d; this one reads up to %d",
                         path, reader->scanner.format_version, PROFILE_FORMAT_VERSION);
    if (reader->scanner.format_version < 1)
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
    reader->descriptor = open(reader->scanner.path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return fail_system(reader, errno, error);
    if (S_ISDIR(status.st_mode))
        return fail_system(reader, EISDIR, error);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "cannot read '%s': a profile must be a regular file",
                         reader->scanner.path);
    if (check_header(reader, status.st_size, error))
        return -1;
    if (database_open(&reader->scanner.database, reader->descriptor, false) != SQLITE_OK)
        return scanner_fail(&reader->scanner, error);
    sqlite3 *connection = reader->scanner.database.connection;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, true, NULL);
    if (sqlite3_exec(connection,
                     "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;"
                     "PRAGMA temp_store = MEMORY",
                     NULL, NULL, NULL) != SQLITE_OK)
        return scanner_fail(&reader->scanner, error);
    return 0;
}

static int keep_row(void *profile, struct scan *scan, struct error *error)
{
    const struct table *table = scan->table;
    void *home = profile;
    if (table->home == HOME_RUN)
        home = &((struct profile *)profile)->runs.items[scan->values[0].integer];
    size_t count;
    schema_rows(table, home, &count);
    if ((size_t)scan->values[table->key_count - 1].integer != count)
        return scan_fail(scan, "follows a missing row", error);
    void *row = schema_add_row(table, home);
    if (!row)
        return error_no_memory(error);
    if (scan_decode(scan, row, error))
        return -1;
    scan->scanner->decoder.row_counts[table - schema_tables]++;
    return 0;
}

static int load(struct profile_reader *reader, struct error *error)
{
    if (open_database(reader, error) || scanner_start(&reader->scanner, error))
        return -1;
    for (const struct table *table = schema_tables; table < schema_tables + TABLE_COUNT; table++) {
        struct table_digest stated;
        if (table->home == HOME_STREAM
                ? scanner_find(&reader->scanner, table, &stated, error) < 0
                : scanner_read(&reader->scanner, table, keep_row, &reader->profile, error))
            return -1;
    }
    return 0;
}

int profile_reader_open(const char *path, struct profile_reader **opened, struct error *error)
{
    *opened = NULL;
    struct profile_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return error_no_memory(error);
    reader->descriptor = -1;
    reader->scanner.decoder.profile = &reader->profile;
    reader->scanner.path = strdup(path);
    int result = reader->scanner.path ? load(reader, error) : error_no_memory(error);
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
    return reader->scanner.format_version;
}

static int pass_row_on(void *context, struct scan *scan, struct error *error)
{
    union {
        struct profile_execution execution;
        struct profile_edge edge;
        struct profile_sum sum;
    } row;
    memset(&row, 0, sizeof row);
    if (scan_decode(scan, &row, error))
        return -1;
    const struct profile_sink *sink = context;
    if (scan->table == &schema_tables[TABLE_EXECUTIONS])
        return sink->execution(sink->context, &row.execution, error);
    if (scan->table == &schema_tables[TABLE_EDGES])
        return sink->edge(sink->context, &row.edge, error);
    return sink->sum(sink->context, &row.sum, error);
}

static int stream_table(struct profile_reader *reader, enum table_id id, struct profile_sink sink,
                        struct error *error)
{
    return scanner_read(&reader->scanner, &schema_tables[id], pass_row_on, &sink, error);
}

int profile_reader_stream(struct profile_reader *reader, const struct profile_sink *sink,
                          struct error *error)
{
    bool failed = (sink->execution && stream_table(reader, TABLE_EXECUTIONS, *sink, error)) ||
                  (sink->edge && stream_table(reader, TABLE_EDGES, *sink, error)) ||
                  (sink->sum && stream_table(reader, TABLE_SUMS, *sink, error));
    return failed ? -1 : 0;
}

struct visit {
    finding_visitor *visitor;
    void *context;
    int32_t last_process;
};

static int visit_finding(void *context, struct scan *scan, struct error *error)
{
    struct visit *visit = context;
    union finding_row row;
    memset(&row, 0, scan->table->row_size);
    if (scan_decode(scan, &row, error))
        return -1;
    if ((uint64_t)scan->values[0].integer != scan->digest.row_count)
        return scan_fail(scan, "follows a missing row", error);
    if (row.process < visit->last_process)
        return scan_fail(scan, "is out of order", error);
    visit->last_process = row.process;
    return visit->visitor(visit->context, &row, error);
}

int profile_reader_findings(struct profile_reader *reader, const struct table *table,
                            finding_visitor *visit, void *context, struct error *error)
{
    return scanner_read(&reader->scanner, table, visit_finding, &(struct visit){visit, context, 0},
                        error);
}

struct holding {
    struct profile_reader *reader;
    struct held_table held;
};

static int hold_row(void *context, const void *row, struct error *error)
{
    struct holding *holding = context;
    const struct table *table = holding->held.table;
    char *held = array_extend(&holding->held.rows, table->row_size);
    if (!held)
        return error_no_memory(error);
    memcpy(held, row, table->row_size);
    for (int at = FINDING_FIRST_OWN_COLUMN; at < table->column_count; at++) {
        struct value value = row_get(&table->columns[at], row);
        if (!value.bytes)
            continue;
        void **copy = array_extend(&holding->reader->held_values, 1);
        if (!copy || !(*copy = calloc(value.size + 1, 1)))
            return error_no_memory(error);
        value.bytes = memcpy(*copy, value.bytes, value.size);
        row_set(&table->columns[at], held, &value);
    }
    return 0;
}

static const struct held_table *hold_table(struct profile_reader *reader, const struct table *table,
                                           struct error *error)
{
    ARRAY_EACH (held, &reader->held_tables)
        if (held->table == table)
            return held;
    struct holding holding = {reader, {.table = table}};
    if (profile_reader_findings(reader, table, hold_row, &holding, error) == 0) {
        if (array_push(&reader->held_tables, holding.held))
            return &reader->held_tables.items[reader->held_tables.count - 1];
        (void)error_no_memory(error);
    }
    array_free(&holding.held.rows);
    return NULL;
}

int profile_reader_finding_rows(struct profile_reader *reader, const struct table *table,
                                const void **rows, size_t *count, struct error *error)
{
    const struct held_table *held = hold_table(reader, table, error);
    *rows = held ? held->rows.items : NULL;
    *count = held ? held->rows.count / table->row_size : 0;
    return held ? 0 : -1;
}

void profile_reader_close(struct profile_reader *reader)
{
    if (!reader)
        return;
    scanner_free(&reader->scanner);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    profile_free(&reader->profile);
    ARRAY_EACH (held, &reader->held_tables)
        array_free(&held->rows);
    ARRAY_EACH (value, &reader->held_values)
        free(*value);
    array_free(&reader->held_tables);
    array_free(&reader->held_values);
    free(reader);
}
