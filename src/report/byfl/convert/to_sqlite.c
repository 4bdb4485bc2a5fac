/* A table of SQLite for each table of the file.
 *
 * SQLite's integers end at 2^63 - 1, so a larger count is stored as its digits. A column of counts
 * has no declared type, since INTEGER would turn those digits into a rounded real. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/intern.h"
#include "profile/database.h"
#include "report/byfl/convert/convert.h"
#include "report/printable.h"

enum {
    MOST_COLUMNS = 2000, /* SQLite's usual limit */
    MOST_TABLES = 10000, /* each new table takes SQLite longer */
};

/* Names that differ for SQLite, which ignores the case of ASCII letters. */
struct names {
    struct intern taken;
    ARRAY(unsigned) repeats; /* by name: the last number that was put after it */
};

struct store {
    struct database database;
    const char *path;
    struct names tables;
    sqlite3_stmt *insert;
    uint64_t row_count;
};

static void names_free(struct names *names)
{
    intern_free(&names->taken);
    array_free(&names->repeats);
}

/* The name's number, or -1 if memory ran out. */
static int32_t names_take(struct names *names, const char *name, bool *is_new)
{
    char *folded = strdup(name);
    if (!folded)
        return -1;
    for (char *letter = folded; *letter; letter++)
        *letter = isascii(*letter) ? (char)tolower(*letter) : *letter;
    int32_t number = intern_add(&names->taken, folded, strlen(folded));
    free(folded);
    *is_new = number >= 0 && (size_t)number == names->repeats.count;
    return *is_new && !array_push(&names->repeats, 1) ? -1 : number;
}

/* "name", then "name (2)" and so on. From sqlite3_malloc; NULL if memory ran out. */
static char *names_make(struct names *names, const char *prefix, struct byfl_string wanted)
{
    char *base = byfl_safe_text(wanted, printable_utf8);
    char *name = base ? sqlite3_mprintf("%s%s", prefix, base) : NULL;
    bool is_new = false;
    int32_t first = name ? names_take(names, name, &is_new) : -1;
    for (int32_t number = first; !is_new;) {
        sqlite3_free(name);
        name = number < 0
                   ? NULL
                   : sqlite3_mprintf("%s%s (%u)", prefix, base, ++names->repeats.items[first]);
        if (!name)
            break;
        number = names_take(names, name, &is_new);
    }
    free(base);
    return name;
}

static int fail(const struct store *store, struct error *error)
{
    return error_set(error, "cannot write the database: %s", database_failure(&store->database));
}

static int run(struct store *store, const char *sql, struct error *error)
{
    return sqlite3_exec(store->database.connection, sql, NULL, NULL, NULL) ? fail(store, error) : 0;
}

/* A table that SQLite cannot hold as it is gets a row for each value. */
static bool is_flat(const struct byfl_table *table)
{
    return table->cell_count == 0 || table->cell_count > MOST_COLUMNS;
}

static bool declare_columns(const struct byfl_table *table, sqlite3_str *sql)
{
    static const char *const types[] = {
        [BYFL_COUNT] = "", [BYFL_STRING] = " TEXT", [BYFL_FLAG] = " BOOLEAN"};
    struct names names = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < table->cell_count; i++) {
        char *name = names_make(&names, "", table->cells[i].name);
        if ((has_memory = name))
            sqlite3_str_appendf(sql, "%s\"%w\"%s", i ? ", " : "", name,
                                types[table->cells[i].type]);
        sqlite3_free(name);
    }
    names_free(&names);
    return has_memory;
}

static int create_table(struct store *store, const struct byfl_table *table, const char *name,
                        struct error *error)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "CREATE TABLE \"%w\" (%s", name,
                        is_flat(table) ? "\"Row\" INTEGER, \"Column\" TEXT, \"Value\"" : "");
    bool has_memory = is_flat(table) || declare_columns(table, sql);
    sqlite3_str_appendall(sql, ")");
    char *text = sqlite3_str_finish(sql);
    int result = text && has_memory ? run(store, text, error) : error_no_memory(error);
    sqlite3_free(text);
    return result;
}

static int prepare_insert(struct store *store, size_t width, const char *name, struct error *error)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "INSERT INTO \"%w\" VALUES (", name);
    for (size_t i = 1; i <= width; i++)
        sqlite3_str_appendall(sql, i < width ? "?, " : "?)");
    char *text = sqlite3_str_finish(sql);
    if (!text)
        return error_no_memory(error);
    int result = sqlite3_prepare_v2(store->database.connection, text, -1, &store->insert, NULL);
    sqlite3_free(text);
    return result ? fail(store, error) : 0;
}

static int begin_table(void *context, const struct byfl_table *table, struct error *error)
{
    struct store *store = context;
    if (store->tables.repeats.count == MOST_TABLES)
        return error_set(error, "'%s' has more than %d tables; choose some, or use CSV or JSON",
                         store->path, MOST_TABLES);
    bool is_reserved = strncasecmp(table->name.bytes, "sqlite_", strlen("sqlite_")) == 0;
    char *name = names_make(&store->tables, is_reserved ? "_" : "", table->name);
    if (!name)
        return error_no_memory(error);
    store->row_count = 0;
    bool failed = create_table(store, table, name, error) ||
                  prepare_insert(store, is_flat(table) ? 3 : table->cell_count, name, error);
    sqlite3_free(name);
    return failed ? -1 : 0;
}

static int bind_string(sqlite3_stmt *insert, int place, struct byfl_string string)
{
    char *safe = byfl_safe_text(string, printable_utf8);
    return safe ? sqlite3_bind_text(insert, place, safe, -1, free) : SQLITE_NOMEM;
}

static int bind_value(sqlite3_stmt *insert, int place, const struct byfl_cell *cell)
{
    if (cell->type == BYFL_STRING)
        return bind_string(insert, place, cell->string);
    if (cell->count <= INT64_MAX)
        return sqlite3_bind_int64(insert, place, (int64_t)cell->count);
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, cell->count);
    return sqlite3_bind_text(insert, place, digits, -1, SQLITE_TRANSIENT);
}

static bool step(sqlite3_stmt *insert)
{
    return sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK;
}

static bool insert_flat(struct store *store, const struct byfl_cell *cell)
{
    return sqlite3_bind_int64(store->insert, 1, (int64_t)store->row_count) == SQLITE_OK &&
           bind_string(store->insert, 2, cell->name) == SQLITE_OK &&
           bind_value(store->insert, 3, cell) == SQLITE_OK && step(store->insert);
}

static int take_row(void *context, const struct byfl_table *table, struct error *error)
{
    struct store *store = context;
    store->row_count++;
    for (size_t i = 0; i < table->cell_count; i++)
        if (is_flat(table) ? !insert_flat(store, &table->cells[i])
                           : bind_value(store->insert, (int)i + 1, &table->cells[i]) != SQLITE_OK)
            return fail(store, error);
    return is_flat(table) || step(store->insert) ? 0 : fail(store, error);
}

static int end_table(void *context, const struct byfl_table *table, struct error *error)
{
    (void)table, (void)error;
    struct store *store = context;
    sqlite3_finalize(store->insert);
    store->insert = NULL;
    return 0;
}

int byfl_to_sqlite(const struct byfl_source *source, int descriptor, struct error *error)
{
    struct store store = {.path = source->path};
    const struct byfl_sink sink = {&store, begin_table, take_row, end_table};
    /* Setting the version makes a database even of a file without tables. */
    bool failed = (database_open(&store.database, descriptor, true) && fail(&store, error)) ||
                  run(&store, "PRAGMA journal_mode = OFF; BEGIN; PRAGMA user_version = 1", error) ||
                  byfl_source_read(source, &sink, error) || run(&store, "COMMIT", error);
    sqlite3_finalize(store.insert);
    database_close(&store.database);
    names_free(&store.tables);
    return failed ? -1 : 0;
}
