#include "report/grid.h"

#include <stdint.h>
#include <string.h>

#include "report/printable.h"

enum { GAP = 2, REMARK_INDENT = 10, WRAP_INDENT = 8, MIN_SHORTENED_WIDTH = 12 };

void grid_cell(struct grid *grid, const char *text)
{
    char *safe = printable(text);
    if (!safe || !array_push(&grid->cells, safe)) {
        grid->failed = true;
        free(safe);
    }
}

void grid_column(struct grid *grid, const char *heading, enum grid_fit fit)
{
    grid->failed |= !array_push(&grid->columns, (struct grid_column){.fit = fit});
    grid_cell(grid, heading);
}

void grid_remark(struct grid *grid, const char *text)
{
    if (grid->failed)
        return;
    struct grid_remark remark = {grid->cells.count / grid->columns.count - 1, printable(text)};
    if (!remark.text || !array_push(&grid->remarks, remark)) {
        grid->failed = true;
        free(remark.text);
    }
}

/* Returns the width of the whole. A column that wraps stays as narrow as it was made. */
static size_t measure(struct grid *grid)
{
    size_t count = grid->columns.count, total = 0;
    ARRAY_EACH (column, &grid->columns) {
        size_t limit = column->fit == FIT_WRAP && column->width ? column->width : SIZE_MAX;
        column->width = 0;
        for (size_t i = column - grid->columns.items; i < grid->cells.count; i += count) {
            size_t width = printable_width(grid->cells.items[i]);
            column->width = width > column->width ? width : column->width;
            column->has_content |= i >= count && width > 0;
        }
        column->width = column->width < limit ? column->width : limit;
        total += column->has_content ? GAP + column->width : 0;
    }
    return total;
}

/* A name says more than what is beside it, so it keeps twice the width. */
static size_t spare_width(const struct grid *grid, const struct grid_column *column)
{
    if (column->fit < FIT_NAME || !column->has_content || column->width <= MIN_SHORTENED_WIDTH)
        return 0;
    bool is_spared = column->fit == FIT_NAME || (column->fit == FIT_PATH && grid->spares_paths);
    return is_spared ? column->width : 2 * column->width;
}

static void narrow_columns(struct grid *grid, size_t total)
{
    for (; total > PAGE_WIDTH; total--) {
        struct grid_column *widest = grid->columns.items;
        ARRAY_EACH (column, &grid->columns)
            if (spare_width(grid, column) > spare_width(grid, widest))
                widest = column;
        if (!spare_width(grid, widest))
            return;
        widest->width--;
    }
}

static void shorten_cells(struct grid *grid)
{
    static void (*const shorten[])(char *, size_t) = {[FIT_NAME] = shorten_name,
                                                      [FIT_PATH] = shorten_path,
                                                      [FIT_TEXT] = shorten_end,
                                                      [FIT_WRAP] = NULL};
    ARRAY_EACH (column, &grid->columns)
        for (size_t i = column - grid->columns.items; shorten[column->fit] && i < grid->cells.count;
             i += grid->columns.count)
            shorten[column->fit](grid->cells.items[i], column->width);
    ARRAY_EACH (remark, &grid->remarks)
        shorten_end(remark->text, PAGE_WIDTH - REMARK_INDENT);
}

static void put_wrapped(const char *text, size_t start, size_t width, FILE *out)
{
    for (size_t indent = 0;; indent = WRAP_INDENT) {
        size_t length = printable_break(text, width - indent);
        fwrite(text, 1, length, out);
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
        fprintf(out, "\n%*s", (int)(start + WRAP_INDENT), "");
    }
}

/* Blanks are held back until something follows them. A row that is all empty is not written. */
static void put_row(const struct grid *grid, char *const *cells, FILE *out)
{
    size_t written = 0, end = 0;
    ARRAY_EACH (column, &grid->columns) {
        const char *cell = *cells++;
        end += column->has_content ? GAP + column->width : 0;
        if (!column->has_content || !*cell)
            continue;
        size_t width = printable_width(cell);
        size_t start = end - (column->fit == FIT_NUMBER ? width : column->width);
        fprintf(out, "%*s", (int)(start - written), "");
        put_wrapped(cell, start, column->width, out);
        written = start + width;
    }
    fputs(written ? "\n" : "", out);
}

static void put_grid(struct grid *grid, bool may_shorten, FILE *out)
{
    size_t total = measure(grid), remark = 0;
    if (may_shorten) {
        narrow_columns(grid, total);
        shorten_cells(grid);
        measure(grid);
    }
    for (size_t row = 0; row < grid->cells.count / grid->columns.count; row++) {
        put_row(grid, &grid->cells.items[row * grid->columns.count], out);
        for (; remark < grid->remarks.count && grid->remarks.items[remark].row == row; remark++)
            fprintf(out, "%*s%s\n", REMARK_INDENT, "", grid->remarks.items[remark].text);
    }
}

bool grid_finish(struct grid *grid, bool may_shorten, FILE *out)
{
    if (!grid->failed && grid->columns.count)
        put_grid(grid, may_shorten, out);
    ARRAY_EACH (cell, &grid->cells)
        free(*cell);
    ARRAY_EACH (remark, &grid->remarks)
        free(remark->text);
    array_free(&grid->cells);
    array_free(&grid->remarks);
    array_free(&grid->columns);
    return !grid->failed;
}
