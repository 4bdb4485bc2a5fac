/* Any view as a compact table: its columns once, and each row as an array. */
#include <string.h>

#include "report/html/data.h"
#include "report/text.h"

static const char *const type_names[] = {
    [SHOW_ID] = "id",
    [SHOW_PLAIN] = "plain",
    [SHOW_COUNT] = "count",
    [SHOW_BYTES] = "bytes",
    [SHOW_SIZE] = "size",
    [SHOW_PERCENT] = "percent",
    [SHOW_REAL] = "real",
    [SHOW_SECONDS] = "seconds",
    [SHOW_FLOP_RATE] = "flop_rate",
    [SHOW_BYTE_RATE] = "byte_rate",
    [SHOW_FLAG] = "flag",
    [SHOW_WORD] = "word",
    [SHOW_NAME] = "name",
    [SHOW_PATH] = "path",
    [SHOW_FILE] = "file",
    [SHOW_MODULE] = "file",
    [SHOW_LIST] = "list",
};

struct builder {
    struct html_data *data;
    const struct html_table *table;
    struct listing listing;
    ARRAY(bool) keeps; /* for each of the listing's columns */
};

static bool is_kept(const struct html_table *table, const struct view_column *column)
{
    struct figure key = figure_format(" %s ", column->key ?: "");
    return table->only ? strstr(table->only, key.text) != NULL
                       : !table->left_out || !strstr(table->left_out, key.text);
}

/* A row has the main counters, and the one that it is sorted by. */
static bool has_counter(const struct content *content, enum counter counter)
{
    return !content->tally.lacks[counter] &&
           ((int)counter < MAIN_COUNTERS || counter == view_sort_counter(content));
}

static json_t *describe_scalar(const struct view_column *column)
{
    return json_pack("{ss? ss? ss}", "key", column->key, "heading", column->heading, "type",
                     type_names[column->type]);
}

static json_t *describe_column(struct html_data *data, const struct view_column *column)
{
    json_t *described = describe_scalar(column);
    if (column->type != SHOW_LIST)
        return described;
    json_t *fields = json_array();
    for (const struct view_column *field = column->fields; is_column(field); field++)
        html_push(data, fields, describe_scalar(field));
    html_set(data, described, "fields", fields);
    return described;
}

static void describe_counters(struct html_data *data, json_t *columns, const char *prefix)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (!has_counter(data->content, counter))
            continue;
        struct figure key =
            figure_format("%s%s%s", prefix ?: "", prefix ? "_" : "", counter_key(counter));
        struct view_column column = {key.text, NULL,
                                     strstr(key.text, "bytes") ? SHOW_BYTES : SHOW_COUNT, NULL};
        html_push(data, columns, describe_scalar(&column));
    }
}

static json_t *describe_columns(struct builder *builder)
{
    const struct view *view = builder->table->view;
    json_t *columns = json_array();
    for (const struct view_column *column = builder->listing.columns.items; is_column(column);
         column++) {
        bool keeps = is_kept(builder->table, column);
        builder->data->failed |= !array_push(&builder->keeps, keeps);
        if (keeps)
            html_push(builder->data, columns, describe_column(builder->data, column));
    }
    if (view->has_counters)
        describe_counters(builder->data, columns, NULL);
    if (view->second_key)
        describe_counters(builder->data, columns, view->second_key);
    return columns;
}

/* The page shows three digits of a ratio, a rate or a time. Only everything may read 100%. */
static double shortened(double real)
{
    double rounded = strtod(figure_format("%.6g", real).text, NULL);
    return rounded == 1 ? real : rounded;
}

/* In a column of text, a number refers to a word. In any other, it is itself. */
static json_t *scalar_value(struct html_data *data, const struct view_column *column,
                            const struct cell *cell)
{
    struct figure figure;
    if (is_blank(cell))
        return json_null();
    if (column->type >= SHOW_WORD)
        return html_word(data, text_of_cell(column, cell, true, true, &figure));
    if (cell->kind == CELL_TEXT)
        return html_text(cell->text);
    if (cell->kind == CELL_REAL)
        return html_real(column->type >= SHOW_PERCENT ? shortened(cell->real) : cell->real);
    return cell->kind == CELL_SIGNED ? html_signed(cell->integer) : html_count(cell->count);
}

/* A list is flat: the fields of one item after those of another. */
static json_t *cell_value(struct html_data *data, const struct view_column *column,
                          const struct cell *cell)
{
    if (cell->kind != CELL_LIST)
        return scalar_value(data, column, cell);
    json_t *list = json_array();
    const struct view_column *field = column->fields;
    for (const struct cell *item = cell + 1; item < next_cell(cell); item++) {
        html_push(data, list, scalar_value(data, field, item));
        field = is_column(field + 1) ? field + 1 : column->fields;
    }
    return list;
}

static void add_counters(struct html_data *data, json_t *cells, const struct counters *counters)
{
    for (int counter = 0; counter < MAIN_COUNTERS; counter++)
        if (has_counter(data->content, counter))
            html_push(data, cells, html_count(counters->values[counter]));
    enum counter sorted = view_sort_counter(data->content);
    if ((int)sorted >= MAIN_COUNTERS)
        html_push(data, cells, html_count(counters->values[sorted]));
}

static json_t *row_value(struct builder *builder, size_t position)
{
    const struct row *row = listing_row(&builder->listing, position);
    if (!row)
        return NULL;
    json_t *cells = json_array();
    const struct cell *cell = row->cells.items;
    for (size_t i = 0; i < builder->keeps.count; i++, cell = next_cell(cell))
        if (builder->keeps.items[i])
            html_push(builder->data, cells,
                      cell_value(builder->data, &builder->listing.columns.items[i], cell));
    if (builder->table->view->has_counters)
        add_counters(builder->data, cells, &row->counters);
    if (builder->table->view->second_key)
        add_counters(builder->data, cells, &row->second);
    return cells;
}

static json_t *table_value(struct builder *builder)
{
    const struct html_table *table = builder->table;
    json_t *columns = describe_columns(builder), *rows = json_array();
    for (size_t i = 0; i < builder->listing.shown && !builder->data->failed; i++)
        html_push(builder->data, rows, row_value(builder, i));
    return json_pack("{ss? ss so so sI}", "title", table->view->title, "marks",
                     sections_mark_text(builder->data->content, table->view).text, "columns",
                     columns, "rows", rows, "cut",
                     (json_int_t)(builder->listing.count - builder->listing.shown));
}

static bool choose_rows(struct listing *listing, const size_t *indices, size_t count)
{
    listing->rows.count = 0;
    listing->shown = count;
    for (size_t i = 0; i < count; i++)
        if (!array_push(&listing->rows, (struct standing){.row = indices[i]}))
            return false;
    return true;
}

json_t *html_table(struct html_data *data, struct html_table table)
{
    struct builder builder = {.data = data, .table = &table};
    struct error no_memory;
    bool is_listed = !listing_make(&builder.listing, data->content, table.view, LIST_ALL, table.top,
                                   &no_memory) &&
                     (!table.indices || choose_rows(&builder.listing, table.indices, table.top));
    json_t *value = is_listed ? table_value(&builder) : NULL;
    listing_free(&builder.listing);
    array_free(&builder.keeps);
    return value;
}
