/* Tables, columns and rows are all arrays, since names may repeat. Jansson encodes the strings; its
 * integers are signed, so counts are printed here. */
#include <inttypes.h>
#include <jansson.h>

#include "report/byfl/convert/convert.h"
#include "report/printable.h"

struct json {
    FILE *out;
    bool has_tables, has_rows;
    bool failed; /* memory ran out */
};

static void put_string(struct json *json, struct byfl_string string)
{
    json_t *value = json_stringn(string.bytes, string.size);
    if (!value) {
        char *safe = byfl_safe_text(string, printable_utf8);
        value = safe ? json_string(safe) : NULL;
        free(safe);
    }
    json->failed |= !value;
    json_dumpf(value, json->out, JSON_ENCODE_ANY);
    json_decref(value);
}

static int begin_table(void *context, const struct byfl_table *table, struct error *error)
{
    static const char *const types[] = {
        [BYFL_COUNT] = "integer", [BYFL_STRING] = "string", [BYFL_FLAG] = "boolean"};
    (void)error;
    struct json *json = context;
    fprintf(json->out, "%s\n  {\"name\": ", json->has_tables ? "," : "");
    put_string(json, table->name);
    fprintf(json->out, ", \"key_value\": %s,\n   \"columns\": [",
            table->layout == BYFL_KEYS ? "true" : "false");
    for (size_t i = 0; i < table->cell_count; i++) {
        fprintf(json->out, "%s{\"name\": ", i ? ", " : "");
        put_string(json, table->cells[i].name);
        fprintf(json->out, ", \"type\": \"%s\"}", types[table->cells[i].type]);
    }
    fputs("],\n   \"rows\": [", json->out);
    json->has_tables = true;
    json->has_rows = false;
    return 0;
}

static int take_row(void *context, const struct byfl_table *table, struct error *error)
{
    (void)error;
    struct json *json = context;
    fputs(json->has_rows ? ",\n    [" : "\n    [", json->out);
    for (size_t i = 0; i < table->cell_count; i++) {
        const struct byfl_cell *cell = &table->cells[i];
        fputs(i ? ", " : "", json->out);
        if (cell->type == BYFL_STRING)
            put_string(json, cell->string);
        else if (cell->type == BYFL_FLAG)
            fputs(cell->count ? "true" : "false", json->out);
        else
            fprintf(json->out, "%" PRIu64, cell->count);
    }
    fputc(']', json->out);
    json->has_rows = true;
    return 0;
}

static int end_table(void *context, const struct byfl_table *table, struct error *error)
{
    (void)table;
    struct json *json = context;
    fputs("]}", json->out);
    return json->failed ? error_no_memory(error) : 0;
}

int byfl_to_json(const struct byfl_source *source, FILE *out, struct error *error)
{
    struct json json = {.out = out};
    fputs("{\"format_version\": 1, \"tables\": [", out);
    if (byfl_source_read(source, &(struct byfl_sink){&json, begin_table, take_row, end_table},
                         error))
        return -1;
    fputs("]}\n", out);
    return 0;
}
