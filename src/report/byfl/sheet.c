#include "report/byfl/sheet.h"

#include <string.h>

bool sheet_check(struct sheet *sheet, bool has_memory)
{
    if (!has_memory && !sheet->has_failed)
        sheet->has_failed = error_no_memory(sheet->error);
    return has_memory;
}

static struct byfl_string string_of(const char *text)
{
    return (struct byfl_string){text ?: "", text ? strlen(text) : 0};
}

void sheet_count(struct sheet *sheet, const char *name, uint64_t count)
{
    sheet_check(sheet, array_push(&sheet->cells,
                                  (struct byfl_cell){BYFL_COUNT, string_of(name), .count = count}));
}

void sheet_flag(struct sheet *sheet, const char *name, bool flag)
{
    sheet_check(sheet, array_push(&sheet->cells,
                                  (struct byfl_cell){BYFL_FLAG, string_of(name), .count = flag}));
}

void sheet_text(struct sheet *sheet, const char *name, const char *text)
{
    sheet_check(sheet, array_push(&sheet->cells, (struct byfl_cell){BYFL_STRING, string_of(name),
                                                                    .string = string_of(text)}));
}

const char *sheet_own(struct sheet *sheet, char *text)
{
    if (sheet_check(sheet, text && array_push(&sheet->strings, text)))
        return text;
    free(text);
    return "";
}

const char *sheet_format(struct sheet *sheet, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return sheet_own(sheet, length < 0 ? NULL : text);
}

void sheet_function(struct sheet *sheet, int32_t function)
{
    const struct profile_function *of =
        function == PROFILE_NONE ? NULL : &sheet->model->profile->functions.items[function];
    sheet_text(sheet, "Mangled function name", of ? of->symbol ?: of->name : NULL);
    sheet_text(sheet, "Demangled function name", of ? of->name : NULL);
}

const char *sheet_file(const struct sheet *sheet, int32_t file)
{
    return file == PROFILE_NONE ? NULL : sheet->model->profile->files.items[file].path;
}

void sheet_line(struct sheet *sheet, const char *file, uint64_t line)
{
    sheet_text(sheet, "File name", file);
    sheet_count(sheet, "Line number", line);
}

void sheet_location(struct sheet *sheet, const struct profile_location *location)
{
    sheet_line(sheet, location ? sheet_file(sheet, location->file) : NULL,
               location ? location->line : 0);
}

void sheet_counters(struct sheet *sheet, const struct ir_classic *counts, const bool *is_unknown,
                    enum ir_classic_counter first, enum ir_classic_counter last)
{
    for (enum ir_classic_counter i = first; i <= last; i++)
        if (!is_unknown[i])
            sheet_count(sheet, ir_classic_label(i), counts->values[i]);
}

static void pass_on(struct sheet *sheet,
                    int (*take)(void *context, const struct byfl_table *table, struct error *error))
{
    sheet->table.cells = sheet->cells.items;
    sheet->table.cell_count = sheet->cells.count;
    sheet->has_failed = sheet->has_failed || take(sheet->sink.context, &sheet->table, sheet->error);
}

static void clear(struct sheet *sheet)
{
    sheet->cells.count = 0;
    profile_strings_free(&sheet->strings);
}

void sheet_put_keys(struct sheet *sheet, const char *name)
{
    sheet->table = (struct byfl_table){BYFL_KEYS, .name = string_of(name)};
    pass_on(sheet, sheet->sink.begin_table);
    pass_on(sheet, sheet->sink.take_row);
    pass_on(sheet, sheet->sink.end_table);
    clear(sheet);
}

void sheet_put_header(struct sheet *sheet, const char *name)
{
    sheet->table = (struct byfl_table){BYFL_ROWS, .name = string_of(name)};
    pass_on(sheet, sheet->sink.begin_table);
    clear(sheet);
}

void sheet_put_row(struct sheet *sheet)
{
    pass_on(sheet, sheet->sink.take_row);
    clear(sheet);
}

void sheet_end_rows(struct sheet *sheet)
{
    pass_on(sheet, sheet->sink.end_table);
}

int byfl_write_tables(const struct byfl_model *model, FILE *out, struct error *error)
{
    struct sheet sheet = {model, byfl_write_start(out), .error = error};
    byfl_put_block_tables(&sheet);
    byfl_put_function_tables(&sheet);
    byfl_put_data_tables(&sheet);
    ARRAY_EACH (tag, &model->tags)
        byfl_put_scope_tables(&sheet, tag);
    byfl_put_scope_tables(&sheet, &model->program);
    byfl_put_cache_tables(&sheet);
    byfl_put_run_tables(&sheet);
    if (!sheet.has_failed)
        byfl_write_end(out);
    array_free(&sheet.cells);
    return sheet.has_failed ? -1 : 0;
}
