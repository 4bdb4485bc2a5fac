/* The reader compares a file's CREATE statements with the ones made here, and its checksums with
 * the ones computed here. Neither may change for a table that has been released. */
#include "profile/schema.h"

#include <endian.h>
#include <sqlite3.h>
#include <string.h>

/* Each of these describes a field of `struct ROW`. */
#define FIELD(field, column_type)                                                                  \
    .name = #field, .type = (column_type), .offset = offsetof(ROW, field)
#define RANGE(field, from, to)                                                                     \
    FIELD(field, COLUMN_INT32), .has_range = true, .least = (from), .most = (to)
#define NATURAL(field) RANGE(field, 0, INT32_MAX)
#define ANY_INT32(field) FIELD(field, COLUMN_INT32)
#define REFERENCE(field, table) FIELD(field, COLUMN_REFERENCE), .target = (table)
#define OPTIONAL .is_optional = true
#define ID .name = "id", .type = COLUMN_INDEX
#define RUN .name = "run", .type = COLUMN_RUN, .target = TABLE_RUNS
#define POSITION .name = "position", .type = COLUMN_INDEX

#define ROW struct profile_run
static const struct column runs[] = {
    {ID},
    {RANGE(rank, PROFILE_NONE, INT32_MAX)},
    {FIELD(sonde_version, COLUMN_TEXT)},
    {FIELD(directory, COLUMN_TEXT)},
    {FIELD(started, COLUMN_INT64)},
    {FIELD(wall_seconds, COLUMN_SECONDS)},
    {FIELD(is_snapshot, COLUMN_BOOL)},
    {FIELD(instructions_left_out, COLUMN_INT64)},
    {FIELD(host_name, COLUMN_TEXT)},
    {FIELD(cpu_model, COLUMN_TEXT)},
    {NATURAL(cpu_count)},
};
#undef ROW

static const struct column strings[] = {{RUN}, {POSITION}, {.name = "text", .type = COLUMN_TEXT}};

#define ROW struct profile_cache
static const struct column caches[] = {
    {RUN},
    {POSITION},
    {NATURAL(level)},
    {FIELD(kind, COLUMN_TEXT)},
    {FIELD(bytes, COLUMN_INT64)},
    {NATURAL(line_bytes)},
    {NATURAL(ways)},
    {NATURAL(shared_by)},
};
#undef ROW

#define ROW struct profile_process
static const struct column processes[] = {
    {ID},
    {REFERENCE(run, TABLE_RUNS)},
    {REFERENCE(parent, TABLE_PROCESSES), OPTIONAL},
    {ANY_INT32(pid)},
    {FIELD(program, COLUMN_TEXT)},
    {RANGE(ending, PROFILE_RUNNING, PROFILE_STOPPED)},
    {ANY_INT32(status)},
};
#undef ROW

#define ROW struct profile_thread
static const struct column threads[] = {
    {ID},
    {REFERENCE(process, TABLE_PROCESSES)},
    {ANY_INT32(tid)},
};
#undef ROW

#define ROW struct profile_region
static const struct column regions[] = {
    {ID},
    {REFERENCE(parent, TABLE_REGIONS), OPTIONAL},
    {FIELD(name, COLUMN_TEXT)},
};
#undef ROW

#define ROW struct profile_region_entry
static const struct column region_entries[] = {
    {ID},
    {REFERENCE(process, TABLE_PROCESSES)},
    {REFERENCE(region, TABLE_REGIONS)},
    {FIELD(count, COLUMN_INT64)},
};
#undef ROW

#define ROW struct profile_module
static const struct column modules[] = {
    {ID},
    {FIELD(path, COLUMN_TEXT)},
    {FIELD(build_id, COLUMN_TEXT), OPTIONAL},
    {FIELD(has_names, COLUMN_BOOL)},
    {FIELD(has_lines, COLUMN_BOOL)},
};
#undef ROW

#define ROW struct profile_file
static const struct column files[] = {
    {ID},
    {FIELD(path, COLUMN_TEXT)},
    {FIELD(bytes, COLUMN_INT64)},
    {FIELD(modified, COLUMN_INT64)},
};
#undef ROW

#define ROW struct profile_function
static const struct column functions[] = {
    {ID},
    {REFERENCE(module, TABLE_MODULES)},
    {FIELD(address, COLUMN_INT64)},
    {FIELD(name, COLUMN_TEXT)},
    {FIELD(symbol, COLUMN_TEXT), OPTIONAL},
    {REFERENCE(file, TABLE_FILES), OPTIONAL},
    {NATURAL(line)},
};
#undef ROW

#define ROW struct profile_location
static const struct column locations[] = {
    {ID},
    {REFERENCE(file, TABLE_FILES)},
    {NATURAL(line)},
    {FIELD(inlined, COLUMN_TEXT), OPTIONAL},
    {REFERENCE(caller, TABLE_LOCATIONS), OPTIONAL},
};
#undef ROW

#define ROW struct profile_block
static const struct column blocks[] = {
    {ID},
    {REFERENCE(function, TABLE_FUNCTIONS)},
    {FIELD(address, COLUMN_INT64)},
    {RANGE(instruction_count, 1, INT32_MAX)},
    {FIELD(bytes, COLUMN_CODE)},
    {FIELD(locations, COLUMN_LOCATIONS)},
};
#undef ROW

#define ROW struct profile_instruction
static const struct column instructions[] = {
    {ID},
    {REFERENCE(function, TABLE_FUNCTIONS)},
    {FIELD(address, COLUMN_INT64)},
    {REFERENCE(location, TABLE_LOCATIONS), OPTIONAL},
};
#undef ROW

#define ROW struct profile_analysis
static const struct column analyses[] = {
    {ID},
    {REFERENCE(process, TABLE_PROCESSES)},
    {FIELD(name, COLUMN_TEXT)},
    {FIELD(start_time, COLUMN_INT64)},
    {FIELD(end_time, COLUMN_INT64)},
    {FIELD(is_estimate, COLUMN_BOOL)},
    {FIELD(is_slice, COLUMN_BOOL)},
    {FIELD(is_cut_short, COLUMN_BOOL)},
    {FIELD(thread_count, COLUMN_UINT32)},
};
#undef ROW

#define ROW struct profile_unit
static const struct column units[] = {
    {ID},
    {REFERENCE(module, TABLE_MODULES)},
    {FIELD(source, COLUMN_TEXT)},
    {FIELD(target, COLUMN_TEXT)},
    {FIELD(llvm_version, COLUMN_TEXT)},
    {FIELD(options, COLUMN_TEXT)},
};
#undef ROW

#define ROW struct profile_alias
static const struct column aliases[] = {
    {ID},
    {REFERENCE(function, TABLE_FUNCTIONS)},
    {FIELD(symbol, COLUMN_TEXT)},
};
#undef ROW

#define ROW struct profile_execution
static const struct column executions[] = {
    {REFERENCE(thread, TABLE_THREADS)}, {REFERENCE(region, TABLE_REGIONS), OPTIONAL},
    {REFERENCE(block, TABLE_BLOCKS)},   {FIELD(count, COLUMN_INT64)},
    {FIELD(taken, COLUMN_INT64)},       {FIELD(calls, COLUMN_INT64)},
};
#undef ROW

#define ROW struct profile_edge
static const struct column edges[] = {
    {REFERENCE(thread, TABLE_THREADS)}, {REFERENCE(region, TABLE_REGIONS), OPTIONAL},
    {REFERENCE(source, TABLE_BLOCKS)},  {REFERENCE(target, TABLE_BLOCKS)},
    {FIELD(count, COLUMN_INT64)},
};
#undef ROW

#define ROW struct profile_sum
static const struct column sums[] = {
    {REFERENCE(thread, TABLE_THREADS)},
    {REFERENCE(region, TABLE_REGIONS), OPTIONAL},
    {REFERENCE(block, TABLE_BLOCKS)},
    {NATURAL(instruction)},
    {RANGE(kind, PROFILE_UNITS, PROFILE_MEMCPY_BYTES)},
    {FIELD(amount, COLUMN_INT64)},
};
#undef ROW

#define COLUMNS(list) .column_count = LENGTH_OF(list), .columns = (list)
#define ARRAY_IN(type, array)                                                                      \
    .array_offset = offsetof(type, array), .row_size = sizeof *((type *)NULL)->array.items
#define IN_PROFILE(array)                                                                          \
    HOME_PROFILE, ARRAY_IN(struct profile, array), .key_count = 1, COLUMNS(array)
#define IN_RUN(array, list)                                                                        \
    HOME_RUN, ARRAY_IN(struct profile_run, array), .key_count = 2, COLUMNS(list)
#define STREAMED(list, keys) HOME_STREAM, .key_count = (keys), COLUMNS(list)

const struct table schema_tables[TABLE_COUNT] = {
    [TABLE_RUNS] = {"runs", 1, IN_PROFILE(runs)},
    [TABLE_ARGUMENTS] = {"arguments", 1, IN_RUN(command, strings)},
    [TABLE_OPTIONS] = {"options", 1, IN_RUN(options, strings)},
    [TABLE_NOTES] = {"notes", 1, IN_RUN(notes, strings)},
    [TABLE_CACHES] = {"caches", 1, IN_RUN(caches, caches)},
    [TABLE_PROCESSES] = {"processes", 1, IN_PROFILE(processes)},
    [TABLE_THREADS] = {"threads", 1, IN_PROFILE(threads)},
    [TABLE_REGIONS] = {"regions", 1, IN_PROFILE(regions)},
    [TABLE_REGION_ENTRIES] = {"region_entries", 1, IN_PROFILE(region_entries)},
    [TABLE_MODULES] = {"modules", 1, IN_PROFILE(modules)},
    [TABLE_FILES] = {"files", 1, IN_PROFILE(files)},
    [TABLE_FUNCTIONS] = {"functions", 1, IN_PROFILE(functions)},
    [TABLE_LOCATIONS] = {"locations", 1, IN_PROFILE(locations)},
    [TABLE_BLOCKS] = {"blocks", 1, IN_PROFILE(blocks)},
    [TABLE_INSTRUCTIONS] = {"instructions", 2, IN_PROFILE(instructions)},
    [TABLE_ANALYSES] = {"analyses", 2, IN_PROFILE(analyses)},
    [TABLE_UNITS] = {"units", 3, IN_PROFILE(units)},
    [TABLE_ALIASES] = {"aliases", 3, IN_PROFILE(aliases)},
    [TABLE_EXECUTIONS] = {"executions", 1, STREAMED(executions, 3)},
    [TABLE_EDGES] = {"edges", 1, STREAMED(edges, 4)},
    [TABLE_SUMS] = {"sums", 1, STREAMED(sums, 5)},
};

int schema_storage(const struct column *column)
{
    switch (column->type) {
    case COLUMN_SECONDS:
    case COLUMN_REAL:
        return SQLITE_FLOAT;
    case COLUMN_TEXT:
    case COLUMN_LOCATIONS:
        return SQLITE_TEXT;
    case COLUMN_CODE:
    case COLUMN_BLOB:
        return SQLITE_BLOB;
    default:
        return SQLITE_INTEGER;
    }
}

/* One to one in either argument, so a change to a single word always changes the checksum. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 32);
}

static uint64_t mix_value(uint64_t hash, const struct column *column, const struct value *value)
{
    const uint8_t *bytes = value->bytes;
    if (!bytes)
        return mix(hash, value->integer);
    hash = mix(hash, value->size + 1);
    size_t at = 0;
    for (uint64_t word; column->type == COLUMN_BLOB && at + sizeof word <= value->size;
         at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = mix(hash, le64toh(word));
    }
    for (; at < value->size; at++)
        hash = mix(hash, bytes[at]);
    return hash;
}

void schema_digest_row(struct table_digest *digest, const struct table *table,
                       const struct value *values)
{
    uint64_t hash = 1;
    for (int at = 0; at < table->column_count; at++)
        hash = mix_value(hash, &table->columns[at], &values[at]);
    digest->row_count++;
    digest->checksum += mix(hash, 0);
}

/* The columns of findings are quoted, so that any word can name one. */
static void append_name(sqlite3_str *sql, const struct table *table, int column)
{
    sqlite3_str_appendf(sql, table->home == HOME_FINDINGS ? "\"%w\"" : "%s",
                        table->columns[column].name);
}

static void append_names(sqlite3_str *sql, const struct table *table, int count)
{
    for (int at = 0; at < count; at++) {
        sqlite3_str_appendall(sql, at ? ", " : "");
        append_name(sql, table, at);
    }
}

char *schema_create_sql(const struct table *table)
{
    static const char *const types[] = {[SQLITE_INTEGER] = "INTEGER",
                                        [SQLITE_FLOAT] = "REAL",
                                        [SQLITE_TEXT] = "TEXT",
                                        [SQLITE_BLOB] = "BLOB"};
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "CREATE TABLE %s (", table->name);
    for (int at = 0; at < table->column_count; at++) {
        const struct column *column = &table->columns[at];
        bool may_be_null = column->type == COLUMN_TEXT && column->is_optional;
        append_name(sql, table, at);
        sqlite3_str_appendf(sql, " %s%s, ", types[schema_storage(column)],
                            may_be_null ? "" : " NOT NULL");
    }
    sqlite3_str_appendall(sql, "PRIMARY KEY (");
    append_names(sql, table, table->key_count);
    sqlite3_str_appendall(sql, table->key_count == 1 ? "))" : ")) WITHOUT ROWID");
    return sqlite3_str_finish(sql);
}

char *schema_insert_sql(const struct table *table, int row_count)
{
    /* OR FAIL spares SQLite the means to undo half a statement. */
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "INSERT OR FAIL INTO %s VALUES ", table->name);
    for (int row = 0; row < row_count; row++) {
        sqlite3_str_appendall(sql, row ? ",(?" : "(?");
        for (int at = 1; at < table->column_count; at++)
            sqlite3_str_appendall(sql, ",?");
        sqlite3_str_appendall(sql, ")");
    }
    return sqlite3_str_finish(sql);
}

char *schema_select_sql(const struct table *table)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT ");
    append_names(sql, table, table->column_count);
    sqlite3_str_appendf(sql, " FROM %s NOT INDEXED ORDER BY ", table->name);
    append_names(sql, table, table->key_count);
    return sqlite3_str_finish(sql);
}

/* Every ARRAY has this layout. */
typedef ARRAY(char) any_array;

const char *schema_rows(const struct table *table, const void *home, size_t *count)
{
    any_array array;
    memcpy(&array, (const char *)home + table->array_offset, sizeof array);
    *count = array.count;
    return array.items;
}

void *schema_add_row(const struct table *table, void *home)
{
    any_array array;
    memcpy(&array, (char *)home + table->array_offset, sizeof array);
    void *row =
        array_extend_untyped(&array.items, &array.count, &array.capacity, table->row_size, 1);
    memcpy((char *)home + table->array_offset, &array, sizeof array);
    return row;
}
