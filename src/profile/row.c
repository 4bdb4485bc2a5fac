#include "profile/row.h"

#include <math.h>
#include <string.h>

enum { LONGEST_INSTRUCTION = 15 };

struct value row_get(const struct column *column, const void *row)
{
    const void *field = (const char *)row + column->offset;
    switch (column->type) {
    case COLUMN_REFERENCE:
    case COLUMN_INT32:
        return (struct value){.integer = *(const int32_t *)field};
    case COLUMN_UINT32:
        return (struct value){.integer = *(const uint32_t *)field};
    case COLUMN_INT64:
        return (struct value){.integer = *(const int64_t *)field};
    case COLUMN_BOOL:
        return (struct value){.integer = *(const bool *)field};
    case COLUMN_SECONDS:
    case COLUMN_REAL: /* SQLite drops the sign of a zero; the checksum must as well */
        return (struct value){.real = *(const double *)field + 0.0};
    case COLUMN_TEXT: {
        const char *text = *(char *const *)field;
        return (struct value){.bytes = text, .size = text ? strlen(text) : 0};
    }
    case COLUMN_BLOB: {
        const struct blob *blob = field;
        return (struct value){.bytes = blob->size ? blob->bytes : "", .size = blob->size};
    }
    default:
        return (struct value){0};
    }
}

void row_set(const struct column *column, void *row, const struct value *value)
{
    void *field = (char *)row + column->offset;
    switch (column->type) {
    case COLUMN_REFERENCE:
    case COLUMN_INT32:
    case COLUMN_UINT32:
        *(uint32_t *)field = value->integer;
        break;
    case COLUMN_INT64:
        *(int64_t *)field = value->integer;
        break;
    case COLUMN_BOOL:
        *(bool *)field = value->integer;
        break;
    case COLUMN_SECONDS:
    case COLUMN_REAL:
        *(double *)field = value->real;
        break;
    case COLUMN_TEXT:
        *(const char **)field = value->bytes;
        break;
    case COLUMN_BLOB:
        *(struct blob *)field = (struct blob){value->bytes, value->size};
        break;
    default:
        break;
    }
}

static bool is_reference(const struct row_decoder *decoder, enum table_id target, int64_t index,
                         bool is_optional)
{
    return (uint64_t)index < decoder->row_counts[target] || (is_optional && index == PROFILE_NONE);
}

bool row_value_fits(const struct column *column, const struct value *value)
{
    if (column->has_range && (value->integer < column->least || value->integer > column->most))
        return false;
    switch (column->type) {
    case COLUMN_INDEX:
        return value->integer >= 0 && value->integer < INT32_MAX;
    case COLUMN_INT32:
        return value->integer >= INT32_MIN && value->integer <= INT32_MAX;
    case COLUMN_UINT32:
        return value->integer >= 0 && value->integer <= UINT32_MAX;
    case COLUMN_BOOL:
        return value->integer == 0 || value->integer == 1;
    case COLUMN_SECONDS:
        return isfinite(value->real) && value->real >= 0;
    case COLUMN_REAL:
        return isfinite(value->real);
    case COLUMN_TEXT:
    case COLUMN_LOCATIONS:
        return value->bytes && strlen(value->bytes) == value->size;
    case COLUMN_CODE:
    case COLUMN_BLOB:
        return value->bytes != NULL;
    default:
        return true;
    }
}

static bool fetch_value(const struct row_decoder *decoder, const struct column *column,
                        sqlite3_value *stored, struct value *value)
{
    *value = (struct value){0};
    int storage = sqlite3_value_type(stored);
    if (storage != schema_storage(column))
        return storage == SQLITE_NULL && column->type == COLUMN_TEXT && column->is_optional;
    if (storage == SQLITE_INTEGER) {
        value->integer = sqlite3_value_int64(stored);
    } else if (storage == SQLITE_FLOAT) {
        value->real = sqlite3_value_double(stored);
    } else {
        value->bytes =
            storage == SQLITE_TEXT ? sqlite3_value_text(stored) : sqlite3_value_blob(stored);
        value->size = sqlite3_value_bytes(stored);
    }
    if (column->type == COLUMN_BLOB && !value->size)
        value->bytes = "";
    if (column->type == COLUMN_RUN || column->type == COLUMN_REFERENCE)
        return is_reference(decoder, column->target, value->integer, column->is_optional);
    return row_value_fits(column, value);
}

enum row_verdict row_fetch(struct row_decoder *decoder, const struct table *table,
                           sqlite3_stmt *select, struct value *values)
{
    for (int at = 0; at < table->column_count; at++) {
        decoder->at_fault = &table->columns[at];
        if (!fetch_value(decoder, &table->columns[at], sqlite3_column_value(select, at),
                         &values[at]))
            return ROW_UNSOUND;
    }
    return ROW_SOUND;
}

/* An IR instruction holds its callee's name, which may have any length. */
static enum row_verdict decode_code(const struct profile *profile, const struct value *value,
                                    struct profile_block *block)
{
    size_t most = profile_is_ir(profile) ? UINT32_MAX
                                         : (size_t)block->instruction_count * LONGEST_INSTRUCTION;
    if (value->size < block->instruction_count || value->size > most)
        return ROW_UNSOUND;
    block->bytes = malloc(value->size);
    if (!block->bytes)
        return ROW_NO_MEMORY;
    memcpy(block->bytes, value->bytes, value->size);
    block->size = value->size;
    return ROW_SOUND;
}

static enum row_verdict decode_locations(const struct row_decoder *decoder, const char *text,
                                         struct profile_block *block)
{
    block->locations = calloc(block->instruction_count, sizeof *block->locations);
    if (!block->locations)
        return ROW_NO_MEMORY;
    for (uint32_t at = 0; at < block->instruction_count; at++) {
        if (*text++ != (at ? ',' : '['))
            return ROW_UNSOUND;
        char *end;
        long location = strtol(text, &end, 10);
        if (end == text || !is_reference(decoder, TABLE_LOCATIONS, location, true))
            return ROW_UNSOUND;
        block->locations[at] = location;
        text = end;
    }
    return strcmp(text, "]") == 0 ? ROW_SOUND : ROW_UNSOUND;
}

static enum row_verdict decode_field(const struct row_decoder *decoder, const struct table *table,
                                     const struct column *column, struct value value, void *row)
{
    if (column->type == COLUMN_CODE)
        return decode_code(decoder->profile, &value, row);
    if (column->type == COLUMN_LOCATIONS)
        return decode_locations(decoder, value.bytes, row);
    if (column->type == COLUMN_TEXT && table->home != HOME_FINDINGS && value.bytes) {
        char **text = (char **)((char *)row + column->offset);
        return (*text = strdup(value.bytes)) ? ROW_SOUND : ROW_NO_MEMORY;
    }
    row_set(column, row, &value);
    return ROW_SOUND;
}

/* The child of a vfork is analysed as a thread of its parent. */
static bool shares_stream(const struct profile *profile, int64_t thread, int32_t process)
{
    int32_t own = profile->threads.items[thread].process;
    return own == process || profile->processes.items[own].parent == process;
}

/* The rules that span rows. They see the fields up to and including `column`. */
static bool fits_other_rows(const struct profile *profile, const struct table *table,
                            const struct column *column, const void *row)
{
    if (table->home == HOME_FINDINGS && column->type == COLUMN_REFERENCE &&
        column->target == TABLE_THREADS) {
        int64_t thread = row_get(column, row).integer;
        return thread == PROFILE_NONE || shares_stream(profile, thread, *(const int32_t *)row);
    }
    if (table == &schema_tables[TABLE_ANALYSES] &&
        column->offset == offsetof(struct profile_analysis, end_time)) {
        const struct profile_analysis *analysis = row;
        return analysis->start_time <= analysis->end_time;
    }
    if (table == &schema_tables[TABLE_SUMS] &&
        column->offset == offsetof(struct profile_sum, instruction)) {
        const struct profile_sum *sum = row;
        return (uint32_t)sum->instruction < profile->blocks.items[sum->block].instruction_count;
    }
    if (table == &schema_tables[TABLE_PROCESSES] &&
        column->offset == offsetof(struct profile_process, parent)) {
        const struct profile_process *process = row;
        return process->parent == PROFILE_NONE ||
               profile->processes.items[process->parent].run == process->run;
    }
    return true;
}

enum row_verdict row_decode(struct row_decoder *decoder, const struct table *table,
                            const struct value *values, void *row)
{
    for (int at = 0; at < table->column_count; at++) {
        const struct column *column = decoder->at_fault = &table->columns[at];
        enum row_verdict verdict = decode_field(decoder, table, column, values[at], row);
        if (verdict != ROW_SOUND)
            return verdict;
        if (!fits_other_rows(decoder->profile, table, column, row))
            return ROW_UNSOUND;
    }
    return ROW_SOUND;
}
