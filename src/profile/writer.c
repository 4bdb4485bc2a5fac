#include "profile/writer.h"

#include <string.h>

#include "base/output_file.h"
#include "profile/database.h"
#include "profile/row.h"

/* Rows go in this many to a statement, which keeps SQLite's cursor on the last page. */
enum { BATCH_ROWS = 32 };

struct table_writer {
    const struct table *table;
    uint64_t row_count; /* with those in the batch */
    bool is_created;
    sqlite3_stmt *insert_one, *insert_batch; /* prepared on first use */
    struct table_digest digest;
    struct value *batch;
    int batched_rows;
};

typedef ARRAY(char) text_buffer;

struct profile_writer {
    char *path;
    struct output_file *file;
    struct database database;
    ARRAY(struct table_writer) tables;       /* those of the schema by their ids, then findings */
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

static int create_table(struct profile_writer *writer, struct table_writer *state)
{
    if (state->is_created)
        return 0;
    state->is_created = true;
    return execute(writer, schema_create_sql(state->table));
}

/* `row_count` is 1 or BATCH_ROWS. */
static int insert_rows(struct profile_writer *writer, struct table_writer *state,
                       const struct value *values, int row_count)
{
    const struct table *table = state->table;
    sqlite3_stmt **insert = row_count == 1 ? &state->insert_one : &state->insert_batch;
    if (writer->has_failed || create_table(writer, state) ||
        (!*insert && prepare_insert(writer, table, row_count, insert)))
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
    text_buffer *buffer = &writer->locations_texts[writer->tables.items[TABLE_BLOCKS].batched_rows];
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
    const struct profile_block *block = row;
    if (column->type == COLUMN_CODE)
        return (struct value){.bytes = block->bytes, .size = block->size};
    return column->type == COLUMN_LOCATIONS ? locations_value(writer, block) : row_get(column, row);
}

static void flush_batch(struct profile_writer *writer, struct table_writer *state)
{
    int step = state->batched_rows == BATCH_ROWS ? BATCH_ROWS : 1;
    for (int row = 0; row < state->batched_rows; row += step)
        insert_rows(writer, state, &state->batch[row * state->table->column_count], step);
    state->batched_rows = 0;
}

/* What `row` points to must last until the batch is flushed. `run` and `index` say where an array
 * has it. */
static void add_row(struct profile_writer *writer, struct table_writer *state, const void *row,
                    size_t run, size_t index)
{
    const struct table *table = state->table;
    struct value *values = &state->batch[state->batched_rows * table->column_count];
    for (int at = 0; at < table->column_count; at++) {
        const struct column *column = &table->columns[at];
        if (column->type == COLUMN_RUN || column->type == COLUMN_INDEX)
            values[at] = (struct value){.integer = column->type == COLUMN_RUN ? run : index};
        else
            values[at] = field_value(writer, column, row);
    }
    state->row_count++;
    if (++state->batched_rows == BATCH_ROWS)
        flush_batch(writer, state);
}

static struct table_writer *add_table(struct profile_writer *writer, const struct table *table)
{
    struct table_writer *state = array_extend(&writer->tables, 1);
    if (state) {
        state->table = table;
        state->batch = malloc(sizeof *state->batch * BATCH_ROWS * table->column_count);
    }
    if (state && state->batch)
        return state;
    writer->tables.count -= state != NULL;
    fail_because(writer, "out of memory");
    return NULL;
}

static struct table_writer *findings_table(struct profile_writer *writer, const struct table *table)
{
    for (size_t left = writer->tables.count; left > TABLE_COUNT; left--)
        if (writer->tables.items[left - 1].table == table)
            return &writer->tables.items[left - 1];
    return add_table(writer, table);
}

static bool has_pointers(const struct table *table)
{
    for (int at = 0; at < table->column_count; at++)
        if (table->columns[at].type == COLUMN_TEXT || table->columns[at].type == COLUMN_BLOB)
            return true;
    return false;
}

int profile_writer_add_finding(struct profile_writer *writer, const struct table *table,
                               const void *row, struct error *error)
{
    struct table_writer *state = findings_table(writer, table);
    if (state && state->row_count == INT32_MAX)
        fail_because(writer, "a table would have more than 2,147,483,647 rows");
    if (!state || writer->has_failed)
        return outcome(writer, error);
    add_row(writer, state, row, 0, state->row_count);
    if (has_pointers(table))
        flush_batch(writer, state);
    return outcome(writer, error);
}

static int stream_row(struct profile_writer *writer, enum table_id id, const void *row,
                      struct error *error)
{
    add_row(writer, &writer->tables.items[id], row, 0, 0);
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
static void add_array(struct profile_writer *writer, struct table_writer *state, const void *home,
                      size_t run)
{
    size_t count;
    const char *rows = schema_rows(state->table, home, &count);
    for (size_t index = 0; index < count && !writer->has_failed; index++)
        add_row(writer, state, rows + index * state->table->row_size, run, index);
}

static void finish_table(struct profile_writer *writer, struct table_writer *state,
                         const struct profile *profile)
{
    if (state->table->home == HOME_PROFILE)
        add_array(writer, state, profile, 0);
    for (size_t run = 0; state->table->home == HOME_RUN && run < profile->runs.count; run++)
        add_array(writer, state, &profile->runs.items[run], run);
    flush_batch(writer, state);
}

static char *contents_sql(const struct profile_writer *writer)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "INSERT OR FAIL INTO contents VALUES ");
    ARRAY_EACH (state, &writer->tables)
        if (state->is_created)
            sqlite3_str_appendf(sql, "%s(%Q, %lld, %lld)", state > writer->tables.items ? ", " : "",
                                state->table->name, (long long)state->digest.row_count,
                                (long long)state->digest.checksum);
    return sqlite3_str_finish(sql);
}

int profile_writer_commit(struct profile_writer *writer, const struct profile *profile,
                          struct error *error)
{
    int version = profile_is_ir(profile) ? PROFILE_FORMAT_VERSION : PROFILE_MACHINE_FORMAT_VERSION;
    ARRAY_EACH (state, &writer->tables) {
        finish_table(writer, state, profile);
        if (state->digest.row_count && state->table->since_version > version)
            version = state->table->since_version;
    }
    if (writer->has_failed || execute(writer, contents_sql(writer)) ||
        execute(writer, sqlite3_mprintf("PRAGMA user_version = %d; COMMIT", version)))
        return outcome(writer, error);
    return output_file_commit(writer->file, error);
}

static int create_tables(struct profile_writer *writer)
{
    if (database_open(&writer->database, output_file_descriptor(writer->file), true) != SQLITE_OK)
        return fail(writer);
    /* The file is put in place whole or not at all, so it needs no journal. */
    if (execute(writer, sqlite3_mprintf("PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY;"
                                        "PRAGMA cache_size = -8192; BEGIN;"
                                        "PRAGMA application_id = %d; %s",
                                        SCHEMA_APPLICATION_ID, SCHEMA_CONTENTS)))
        return -1;
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        struct table_writer *state = add_table(writer, &schema_tables[id]);
        if (!state || (!schema_is_optional(state->table) && create_table(writer, state)))
            return -1;
    }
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
    ARRAY_EACH (state, &writer->tables) {
        sqlite3_finalize(state->insert_one);
        sqlite3_finalize(state->insert_batch);
        free(state->batch);
    }
    array_free(&writer->tables);
    database_close(&writer->database);
    output_file_close(writer->file);
    for (int row = 0; row < BATCH_ROWS; row++)
        array_free(&writer->locations_texts[row]);
    free(writer->path);
    free(writer);
}
