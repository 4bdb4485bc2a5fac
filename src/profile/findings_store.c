/* From sealed findings to the rows of a profile. */
#include <string.h>

#include "base/varint.h"
#include "profile/findings_private.h"
#include "profile/row.h"
#include "profile/writer.h"

struct name_reader {
    const uint8_t *at, *end;
};

static struct name_reader read_names(const packed_bytes *list)
{
    return (struct name_reader){list->items, list->count ? list->items + list->count : list->items};
}

static uint64_t next_number(struct name_reader *reader)
{
    uint64_t number;
    varint_get(&reader->at, reader->end, &number);
    return number;
}

int findings_list_places(const struct findings *findings, finding_places *places,
                         struct error *error)
{
    if (!findings->is_sealed)
        return error_set(error, "cannot store findings that are not sealed");
    struct place place = {0};
    places->count = 0;
    for (struct name_reader list = read_names(&findings->instruction_names); list.at != list.end;) {
        next_number(&list);
        place.module = next_number(&list);
        place.offset += packed_to_signed(next_number(&list));
        if (!array_push(places, place))
            return error_no_memory(error);
    }
    return 0;
}

/* The profile's row for each of the stream's numbers. */
typedef ARRAY(int32_t) row_map;

struct storer {
    const struct process_findings *stored;
    struct profile_writer *writer;
    row_map instructions, threads;
};

/* Numbers must rise. */
static bool map_row(row_map *map, uint64_t number, int32_t row)
{
    if (!array_extend(map, number + 1 - map->count))
        return false;
    map->items[number] = row;
    return true;
}

static bool map_instructions(struct storer *storer, const int32_t *rows)
{
    struct name_reader list = read_names(&storer->stored->findings->instruction_names);
    for (uint64_t number = 0; list.at != list.end; next_number(&list), next_number(&list)) {
        number += next_number(&list);
        if (!map_row(&storer->instructions, number, *rows++))
            return false;
    }
    return true;
}

static bool map_threads(struct storer *storer)
{
    const struct process_findings *stored = storer->stored;
    struct name_reader list = read_names(&stored->findings->thread_names);
    for (uint64_t number = 0; list.at != list.end;) {
        number += next_number(&list);
        uint64_t name = next_number(&list);
        if (!map_row(&storer->threads, number,
                     name < stored->thread_count ? stored->thread_rows[name] : PROFILE_NONE))
            return false;
    }
    return true;
}

static int store_row(void *context, const struct table *table, union finding_row *row,
                     struct error *error)
{
    const struct storer *storer = context;
    row->process = storer->stored->process;
    for (int at = FINDING_FIRST_OWN_COLUMN; at < table->column_count; at++) {
        const struct column *column = &table->columns[at];
        struct value value = row_get(column, row);
        if (column->type != COLUMN_REFERENCE || value.integer == PROFILE_NONE)
            continue;
        const row_map *map =
            column->target == TABLE_THREADS ? &storer->threads : &storer->instructions;
        value.integer =
            (size_t)value.integer < map->count ? map->items[value.integer] : PROFILE_NONE;
        if (value.integer == PROFILE_NONE)
            return 0;
        row_set(column, row, &value);
    }
    return profile_writer_add_finding(storer->writer, table, row, error);
}

static bool add_analyses(const struct process_findings *stored, struct profile *profile)
{
    ARRAY_EACH (analysis, &stored->findings->analyses) {
        struct profile_analysis *row = array_extend(&profile->analyses, 1);
        if (!row)
            return false;
        *row = *analysis;
        row->process = stored->process;
        if (!(row->name = strdup(analysis->name)))
            return false;
    }
    return true;
}

int findings_store(const struct process_findings *stored, const int32_t *instruction_rows,
                   struct profile *profile, struct profile_writer *writer, struct error *error)
{
    struct storer storer = {.stored = stored, .writer = writer};
    bool is_ready = map_instructions(&storer, instruction_rows) && map_threads(&storer) &&
                    add_analyses(stored, profile);
    int result = is_ready ? findings_each_row(stored->findings, store_row, &storer, error)
                          : error_no_memory(error);
    array_free(&storer.instructions);
    array_free(&storer.threads);
    return result;
}
