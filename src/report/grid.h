/* Lays out a text table: aligns its columns, and shortens names until it fits the page. */
#pragma once

#include <stdio.h>

#include "base/array.h"

enum { PAGE_WIDTH = 100 };

/* What is too wide is shortened from FIT_NAME on. FIT_WRAP is for the last column only. */
enum grid_fit { FIT_NUMBER, FIT_WORD, FIT_NAME, FIT_PATH, FIT_TEXT, FIT_WRAP };

struct grid_column {
    enum grid_fit fit;
    size_t width;
    bool has_content;
};

struct grid_remark {
    size_t row; /* it comes under this one */
    char *text;
};

/* All zeros is an empty grid. Add the columns, then the cells row by row. */
struct grid {
    ARRAY(struct grid_column) columns;
    ARRAY(char *) cells; /* the first row is the headings */
    ARRAY(struct grid_remark) remarks;
    bool spares_paths; /* as much as names */
    bool failed;       /* memory ran out */
};

/* Any text may be passed to these three. A column in which every cell is empty is left out. */
void grid_column(struct grid *grid, const char *heading, enum grid_fit fit);
void grid_cell(struct grid *grid, const char *text);
/* A line of its own under the last whole row. */
void grid_remark(struct grid *grid, const char *text);

/* Writes the grid and frees it. False if memory ran out at any time. */
bool grid_finish(struct grid *grid, bool may_shorten, FILE *out);
