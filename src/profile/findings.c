#include "profile/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

#include "base/varint.h"
#include "profile/findings_private.h"
#include "profile/row.h"

struct findings *findings_create(void)
{
    return calloc(1, sizeof(struct findings));
}

void findings_destroy(struct findings *findings)
{
    if (!findings)
        return;
    ARRAY_EACH (analysis, &findings->analyses)
        free(analysis->name);
    array_free(&findings->analyses);
    array_free(&findings->tables);
    array_free(&findings->rows);
    profile_strings_free(&findings->notes);
    array_free(&findings->instructions);
    array_free(&findings->threads);
    array_free(&findings->instruction_names);
    array_free(&findings->thread_names);
    free(findings);
}

static bool put_number(packed_bytes *bytes, uint64_t number)
{
    uint8_t *at = array_extend(bytes, VARINT_MOST_BYTES);
    if (at)
        bytes->count = varint_put(at, number) - bytes->items;
    return at;
}

static bool put_bytes(packed_bytes *bytes, const struct value *value)
{
    if (!value->bytes)
        return put_number(bytes, 0);
    uint8_t *at = put_number(bytes, value->size + 1) ? array_extend(bytes, value->size + 1) : NULL;
    if (at)
        memcpy(at, value->bytes, value->size);
    return at;
}

static bool has_bytes(const struct column *column)
{
    return column->type == COLUMN_TEXT || column->type == COLUMN_BLOB;
}

static bool set_add(number_set *set, uint32_t number)
{
    size_t word = number / 64;
    if (word >= set->count && !array_extend(set, word + 1 - set->count))
        return false;
    set->items[word] |= 1ULL << number % 64;
    return true;
}

static bool put_value(struct findings *findings, const struct column *column,
                      const struct value *value)
{
    if (has_bytes(column))
        return put_bytes(&findings->rows, value);
    if (column->type == COLUMN_REFERENCE && value->integer != PROFILE_NONE &&
        !set_add(column->target == TABLE_THREADS ? &findings->threads : &findings->instructions,
                 (uint32_t)value->integer))
        return false;
    return put_number(&findings->rows, packed_from_signed(value->integer));
}

static bool put_table(struct findings *findings, const struct table *table)
{
    size_t number = 0;
    while (number < findings->tables.count && findings->tables.items[number] != table)
        number++;
    return (number < findings->tables.count || array_push(&findings->tables, table)) &&
           put_number(&findings->rows, number);
}

/* A profile that no reader would accept is better not written. */
static bool is_storable(const struct column *column, const struct value *value)
{
    if (column->type == COLUMN_REFERENCE)
        return value->integer >= (column->is_optional ? PROFILE_NONE : 0);
    if (column->type == COLUMN_TEXT && !value->bytes)
        return column->is_optional;
    return value->size <= FINDING_MOST_VALUE_BYTES && row_value_fits(column, value);
}

static int put_row(struct findings *findings, const struct table *table, const void *row,
                   struct error *error)
{
    if (!put_table(findings, table))
        return error_no_memory(error);
    for (int at = FINDING_FIRST_OWN_COLUMN; at < table->column_count; at++) {
        const struct column *column = &table->columns[at];
        struct value value = row_get(column, row);
        if (!is_storable(column, &value))
            return error_set(error, "cannot store a row of '%s': it has an impossible %s",
                             table->name, column->name);
        if (!put_value(findings, column, &value))
            return error_no_memory(error);
    }
    return 0;
}

int findings_add(struct findings *findings, const struct table *table, const void *row,
                 struct error *error)
{
    if (findings->is_sealed)
        return error_set(error, "cannot add to '%s': the findings are sealed", table->name);
    size_t size_before = findings->rows.count;
    int result = put_row(findings, table, row, error);
    if (result)
        findings->rows.count = size_before;
    return result;
}

int findings_note(struct findings *findings, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool is_added = profile_strings_add_from(&findings->notes, format, arguments);
    va_end(arguments);
    return is_added ? 0 : error_no_memory(error);
}

const profile_strings *findings_notes(const struct findings *findings)
{
    return &findings->notes;
}

void findings_mark_estimate(struct findings *findings)
{
    findings->is_estimate = true;
}

void findings_begin_analysis(struct findings *findings)
{
    findings->is_estimate = false;
}

int findings_end_analysis(struct findings *findings, const struct finding_scope *scope,
                          struct error *error)
{
    if (scope->start_time > scope->end_time)
        return error_set(error, "cannot store --%s: it ends before it starts", scope->analysis);
    struct profile_analysis row = {.name = strdup(scope->analysis),
                                   .start_time = scope->start_time,
                                   .end_time = scope->end_time,
                                   .is_estimate = findings->is_estimate,
                                   .is_slice = scope->is_slice,
                                   .is_cut_short = scope->is_cut_short,
                                   .thread_count = scope->thread_count};
    if (row.name && array_push(&findings->analyses, row))
        return 0;
    free(row.name);
    return error_no_memory(error);
}

const struct profile_analysis *findings_analyses(const struct findings *findings, size_t *count)
{
    *count = findings->analyses.count;
    return findings->analyses.items;
}

/* Moves `number` to the next member from there on. */
static bool set_next(const number_set *set, uint64_t *number)
{
    for (; *number / 64 < set->count; ++*number)
        if (set->items[*number / 64] >> *number % 64 & 1)
            return true;
    return false;
}

static bool name_instructions(struct findings *findings, const struct finding_names *names)
{
    packed_bytes *list = &findings->instruction_names;
    uint64_t last_number = 0, last_offset = 0;
    list->count = 0;
    for (uint64_t number = 0; set_next(&findings->instructions, &number); last_number = number++) {
        struct place place = names->place(names->context, (uint32_t)number);
        if (!put_number(list, number - last_number) || !put_number(list, place.module) ||
            !put_number(list, packed_from_signed((int64_t)(place.offset - last_offset))))
            return false;
        last_offset = place.offset;
    }
    return true;
}

static bool name_threads(struct findings *findings, const struct finding_names *names)
{
    packed_bytes *list = &findings->thread_names;
    uint64_t last_number = 0;
    list->count = 0;
    for (uint64_t number = 0; set_next(&findings->threads, &number); last_number = number++)
        if (!put_number(list, number - last_number) ||
            !put_number(list, names->thread(names->context, (uint32_t)number)))
            return false;
    return true;
}

static void shrink(packed_bytes *bytes)
{
    uint8_t *items = bytes->count ? realloc(bytes->items, bytes->count) : NULL;
    if (items)
        *bytes = (packed_bytes){items, bytes->count, bytes->count};
}

static bool compress_rows(struct findings *findings)
{
    packed_bytes *rows = &findings->rows;
    size_t room = ZSTD_compressBound(rows->count);
    uint8_t *frame = malloc(room);
    size_t size = frame ? ZSTD_compress(frame, room, rows->items, rows->count, 1) : 0;
    if (!frame || ZSTD_isError(size)) {
        free(frame);
        return false;
    }
    findings->plain_size = rows->count;
    free(rows->items);
    *rows = (packed_bytes){frame, size, room};
    return true;
}

int findings_seal(struct findings *findings, const struct finding_names *names, struct error *error)
{
    if (findings->is_sealed)
        return 0;
    if (!name_instructions(findings, names) || !name_threads(findings, names) ||
        !compress_rows(findings))
        return error_no_memory(error);
    findings->is_sealed = true;
    shrink(&findings->rows);
    shrink(&findings->instruction_names);
    array_free(&findings->instructions);
    array_free(&findings->threads);
    return 0;
}

static void get_row(const uint8_t **at, const uint8_t *end, const struct table *table,
                    union finding_row *row)
{
    memset(row, 0, table->row_size);
    for (int column = FINDING_FIRST_OWN_COLUMN; column < table->column_count; column++) {
        uint64_t number;
        struct value value = {0};
        varint_get(at, end, &number);
        if (!has_bytes(&table->columns[column])) {
            value.integer = packed_to_signed(number);
        } else if (number) {
            value = (struct value){.bytes = *at, .size = number - 1};
            *at += number;
        }
        row_set(&table->columns[column], row, &value);
    }
}

static uint8_t *inflate_rows(const struct findings *findings)
{
    uint8_t *plain = malloc(findings->plain_size + 1);
    if (plain && !ZSTD_isError(ZSTD_decompress(plain, findings->plain_size, findings->rows.items,
                                               findings->rows.count)))
        return plain;
    free(plain);
    return NULL;
}

int findings_each_row(const struct findings *findings, finding_row_taker *take, void *context,
                      struct error *error)
{
    size_t size = findings->is_sealed ? findings->plain_size : findings->rows.count;
    if (!size)
        return 0;
    uint8_t *inflated = findings->is_sealed ? inflate_rows(findings) : NULL;
    const uint8_t *at = findings->is_sealed ? inflated : findings->rows.items;
    if (!at)
        return error_no_memory(error);
    int result = 0;
    for (const uint8_t *end = at + size; at < end && !result;) {
        uint64_t number;
        union finding_row row;
        varint_get(&at, end, &number);
        get_row(&at, end, findings->tables.items[number], &row);
        result = take(context, findings->tables.items[number], &row, error);
    }
    free(inflated);
    return result;
}

struct table_visit {
    const struct table *table;
    finding_visitor *visit;
    void *context;
};

static int visit_if_in_table(void *context, const struct table *table, union finding_row *row,
                             struct error *error)
{
    const struct table_visit *visit = context;
    return table == visit->table ? visit->visit(visit->context, row, error) : 0;
}

int findings_visit(const struct findings *findings, const struct table *table,
                   finding_visitor *visit, void *context, struct error *error)
{
    return findings_each_row(findings, visit_if_in_table,
                             &(struct table_visit){table, visit, context}, error);
}
