#include "profile/writer.h"

#include <string.h>

#include "base/output_file.h"
#include "profile/database.h"
#include "profile/schema.h"

/* Rows go in this many to a statement, which keeps SQLite's cursor on the last page. */
enum { BATCH_ROWS = 32 };

struct table_writer {
    sqlite3_stmt *insert_one, *insert_batch; /* prepared on first use */
    struct table_digest digest;
    struct value batch[BATCH_ROWS * SCHEMA_MOST_COLUMNS];
    int batched_rows;
};

typedef ARRAY(char) text_buffer;

struct profile_writer {
    char *path;
    struct output_file *file;
    struct database database;
    struct table_writer tables[TABLE_COUNT];
    text_buffer locations_texts[BATCH_ROWS]; /* of the blocks in the batch */
    bool has_failed;                         /* rows were lost, so there can be no commit */
    struct error failure;
};

static int fail_because(struct profile_writer *writer, const char *cause)
{
    if (!writer->has_failed)
        error_format(&writer->failure, 0, "cannot write '%s': %s", writer->path, cause);
    writer->has_failed = true;
    return -1;
}

static int fail(struct profile_writer *writer)
{
    return fail_because(writer, database_failure(&writer->database));
}

static int outcome(const struct profile_writer *writer, struct error *error)
{
    if (writer->has_failed)
        *error = writer->failure;
    return writer->has_failed ? -1 : 0;
}

/* Frees `sql`, which is NULL if memory ran out. */
static int execute(struct profile_writer *writer, char *sql)
{
    if (!sql)
        return fail_because(writer, "out of memory");
    int result = sqlite3_exec(writer->database.connection, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    return result == SQLITE_OK ? 0 : fail(writer);
}

static int bind(sqlite3_stmt *insert, int place, const struct column *column,
                const struct value *value)
{
    switch (schema_storage(column)) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(insert, place, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(insert, place, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(insert, place, value->bytes, value->size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    default:
        return sqlite3_bind_blob64(insert, place, value->bytes, value->size, SQLITE_STATIC);
    }
}

static int prepare_insert(struct profile_writer *writer, const struct table *table, int row_count,
                          sqlite3_stmt **insert)
{
    char *sql = schema_insert_sql(table, row_count);
    if (!sql)
        return fail_because(writer, "out of memory");
    int result = sqlite3_prepare_v2(writer->database.connection, sql, -1, insert, NULL);
    sqlite3_free(sql);
    return result == SQLITE_OK ? 0 : fail(writer);
}

/* `row_count` is 1 or BATCH_ROWS. */
static int insert_rows(struct profile_writer *writer, enum table_id id, const struct value *values,
                       int row_count)
{
    const struct table *table = &schema_tables[id];
    struct table_writer *state = &writer->tables[id];
    sqlite3_stmt **insert = row_count == 1 ? &state->insert_one : &state->insert_batch;
    if (writer->has_failed || (!*insert && prepare_insert(writer, table, row_count, insert)))
        return -1;
    for (int row = 0, place = 1; row < row_count; row++) {
        schema_digest_row(&state->digest, table, values);
        for (int at = 0; at < table->column_count; at++)
            if (bind(*insert, place++, &table->columns[at], values++) != SQLITE_OK)
                return fail(writer);
    }
    if (sqlite3_step(*insert) != SQLITE_DONE)
        return fail(writer);
    sqlite3_reset(*insert);
    return 0;
}

/* Writes backwards from `end` and returns the start. It runs for every instruction. */
static char *prepend_number(char *end, int32_t number)
{
    int64_t rest = llabs(number);
    do
        *--end = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--end = '-';
    return end;
}

static struct value locations_value(struct profile_writer *writer,
                                    const struct profile_block *block)
{
    size_t room = sizeof "[]" + block->instruction_count * sizeof "-2147483648";
    text_buffer *buffer = &writer->locations_texts[writer->tables[TABLE_BLOCKS].batched_rows];
    buffer->count = 0;
    char *text = array_extend(buffer, room);
    if (!text) {
        fail_because(writer, "out of memory");
        return (struct value){0};
    }
    char *end = text + room, *start = end;
    *--start = ']';
    for (uint32_t left = block->instruction_count; left > 0; left--) {
        start = prepend_number(start, block->locations[left - 1]);
        if (left > 1)
            *--start = ',';
    }
    *--start = '[';
    return (struct value){.bytes = start, .size = end - start};
}

static struct value field_value(struct profile_writer *writer, const struct column *column,
                                const void *row)
{
    const void *field = (const char *)row + column->offset;
    const struct profile_block *block = row;
    switch (column->type) {
    case COLUMN_REFERENCE:
    case COLUMN_INT32:
        return (struct value){.integer = *(const int32_t *)field};
    case COLUMN_INT64:
        return (struct value){.integer = *(const int64_t *)field};
    case COLUMN_BOOL:
        return (struct value){.integer = *(const bool *)field};
    case COLUMN_SECONDS: /* SQLite drops the sign of a zero; the checksum must as well */
        return (struct value){.real = *(const double *)field + 0.0};
    case COLUMN_TEXT: {
        const char *text = *(char *const *)field;
        return (struct value){.bytes = text, .size = text ? strlen(text) : 0};
    }
    case COLUMN_CODE:
        return (struct value){.bytes = block->bytes, .size = block->size};
    case COLUMN_LOCATIONS:
        return locations_value(writer, block);
    default:
        return (struct value){0};
    }
}

/* What `row` points to must last until the commit. `run` and `index` say where an array has it. */
static void add_row(struct profile_writer *writer, enum table_id id, const void *row, size_t run,
                    size_t index)
{
    const struct table *table = &schema_tables[id];
    struct table_writer *state = &writer->tables[id];
    struct value *values = &state->batch[state->batched_rows * table->column_count];
    for (int at = 0; at < table->column_count; at++) {
        const struct column *column = &table->columns[at];
        if (column->type == COLUMN_RUN || column->type == COLUMN_INDEX)
            values[at] = (struct value){.integer = column->type == COLUMN_RUN ? run : index};
        else
            values[at] = field_value(writer, column, row);
    }
    if (++state->batched_rows == BATCH_ROWS) {
        insert_rows(writer, id, state->batch, BATCH_ROWS);
        state->batched_rows = 0;
    }
}

static int stream_row(struct profile_writer *writer, enum table_id id, const void *row,
                      struct error *error)
{
    add_row(writer, id, row, 0, 0);
    return outcome(writer, error);
}

static int stream_execution(void *writer, const struct profile_execution *row, struct error *error)
{
    return stream_row(writer, TABLE_EXECUTIONS, row, error);
}

static int stream_edge(void *writer, const struct profile_edge *row, struct error *error)
{
    return stream_row(writer, TABLE_EDGES, row, error);
}

static int stream_sum(void *writer, const struct profile_sum *row, struct error *error)
{
    return stream_row(writer, TABLE_SUMS, row, error);
}

struct profile_sink profile_writer_sink(struct profile_writer *writer)
{
    return (struct profile_sink){writer, stream_execution, stream_edge, stream_sum};
}

/* `home` is the profile, or its run number `run`. */
static void add_array(struct profile_writer *writer, enum table_id id, const void *home, size_t run)
{
    size_t count;
    const char *rows = schema_rows(&schema_tables[id], home, &count);
    for (size_t index = 0; index < count && !writer->has_failed; index++)
        add_row(writer, id, rows + index * schema_tables[id].row_size, run, index);
}

static void finish_table(struct profile_writer *writer, enum table_id id,
                         const struct profile *profile)
{
    const struct table *table = &schema_tables[id];
    if (table->home == HOME_PROFILE)
        add_array(writer, id, profile, 0);
    for (size_t run = 0; table->home == HOME_RUN && run < profile->runs.count; run++)
        add_array(writer, id, &profile->runs.items[run], run);
    const struct table_writer *state = &writer->tables[id];
    for (int row = 0; row < state->batched_rows; row++)
        insert_rows(writer, id, &state->batch[row * table->column_count], 1);
}

static char *contents_sql(const struct profile_writer *writer)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "INSERT OR FAIL INTO contents VALUES ");
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        const struct table_digest *digest = &writer->tables[id].digest;
        sqlite3_str_appendf(sql, "%s(%Q, %lld, %lld)", id ? ", " : "", schema_tables[id].name,
                            (long long)digest->row_count, (long long)digest->checksum);
    }
    return sqlite3_str_finish(sql);
}

int profile_writer_commit(struct profile_writer *writer, const struct profile *profile,
                          struct error *error)
{
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        finish_table(writer, id, profile);
    if (writer->has_failed || execute(writer, contents_sql(writer)) ||
        execute(writer, sqlite3_mprintf("COMMIT")))
        return outcome(writer, error);
    return output_file_commit(writer->file, error);
}

static int create_tables(struct profile_writer *writer)
{
    if (database_open(&writer->database, output_file_descriptor(writer->file), true) != SQLITE_OK)
        return fail(writer);
    /* The file is put in place whole or not at all, so it needs no journal. */
    if (execute(writer,
                sqlite3_mprintf("PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY;"
                                "PRAGMA cache_size = -8192; BEGIN;"
                                "PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                                SCHEMA_APPLICATION_ID, PROFILE_FORMAT_VERSION, SCHEMA_CONTENTS)))
        return -1;
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        if (execute(writer, schema_create_sql(&schema_tables[id])))
            return -1;
    return 0;
}

int profile_writer_open(const char *path, struct profile_writer **opened, struct error *error)
{
    *opened = NULL;
    struct profile_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return error_no_memory(error);
    writer->path = strdup(path);
    int result =
        writer->path ? output_file_open(path, &writer->file, error) : error_no_memory(error);
    if (!result && create_tables(writer)) {
        *error = writer->failure;
        result = -1;
    }
    if (result)
        profile_writer_close(writer);
    else
        *opened = writer;
    return result;
}

int profile_check_writable(const char *path, struct error *error)
{
    return output_file_check(path, error);
}

void profile_writer_close(struct profile_writer *writer)
{
    if (!writer)
        return;
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        sqlite3_finalize(writer->tables[id].insert_one);
        sqlite3_finalize(writer->tables[id].insert_batch);
    }
    database_close(&writer->database);
    output_file_close(writer->file);
    for (int row = 0; row < BATCH_ROWS; row++)
        array_free(&writer->locations_texts[row]);
    free(writer->path);
    free(writer);
}
