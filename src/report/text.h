/* The parts of the text format. Each returns false if memory ran out. */
#pragma once

#include "report/formats.h"
#include "report/grid.h"

/* What ran, where, how it ended, the filters and the notes. */
bool text_put_head(const struct content *content, FILE *out);
/* The same for other formats, an entry at a time. The text is not yet printable. */
#define TEXT_NOTE_LABEL "Note"
typedef bool text_head_visitor(void *context, const char *label, const char *text);
bool text_each_head_entry(const struct content *content, text_head_visitor *take, void *context);
/* Any view that has columns. */
bool text_put_table(const struct content *content, const struct view *view, const struct plan *plan,
                    FILE *out);
/* A view with one row, as a line for each column. */
bool text_put_fields(const struct content *content, const struct view *view, FILE *out);
/* The `top` source files, with counts beside their lines. */
bool text_put_source(const struct content *content, size_t top, FILE *out);

/* The counters that every table shows, with a share of the one that it is sorted by. */
void text_counter_columns(struct grid *grid, const struct content *content);
/* NULL gives empty cells. */
void text_counter_cells(struct grid *grid, const struct content *content,
                        const struct counters *counters);

/* A cell that is not a list. The result may point into `figure`. */
const char *text_of_cell(const struct view_column *column, const struct cell *cell, bool exact,
                         bool full_names, struct figure *figure);
/* A paragraph of any text, with `lead` before its first line and as many blanks before the others.
 */
bool text_put_wrapped(const struct content *content, const char *lead, FILE *out,
                      const char *format, va_list arguments) __attribute__((format(printf, 4, 0)));
/* The width that plots and paragraphs may take. */
size_t text_page_width(const struct content *content);

/* With readable units, and "B" for a counter of bytes. */
struct figure text_scaled(enum counter counter, uint64_t value);
