/* A view is a table: its columns, and a way to fill in a row. Each is described once, here, and
 * the formats differ only in how they write a row. */
#pragma once

#include "report/content.h"

/* Text shows the ids, the counters, the other numbers, and from SHOW_WORD on the words. */
enum show_as {
    SHOW_ID,    /* a number that names the row */
    SHOW_PLAIN, /* any other number that is not an amount */
    SHOW_COUNT,
    SHOW_BYTES,   /* traffic; in text "1.23 MB" */
    SHOW_SIZE,    /* a capacity or footprint; in text "32 KiB" */
    SHOW_PERCENT, /* a real, of which 1 is the whole; in text "12.3%" */
    SHOW_REAL,
    SHOW_SECONDS,
    SHOW_FLOP_RATE,
    SHOW_BYTE_RATE,
    SHOW_FLAG,
    SHOW_WORD,   /* text that is never shortened */
    SHOW_NAME,   /* text, shortened as a function's name */
    SHOW_PATH,   /* text, shortened from the front */
    SHOW_FILE,   /* a path, of which text shows the last part */
    SHOW_MODULE, /* the same, but that part is shortened from the end */
    SHOW_LIST,
};

/* A list of columns ends with one of all zeros. */
struct view_column {
    const char *key;     /* in JSON and CSV; NULL for a column that only text has */
    const char *heading; /* in text, or NULL */
    enum show_as type;
    const struct view_column
        *fields; /* of a list's items; with just one, an item is a bare value */
};

/* clang-format off */
#define ENDING_COLUMNS                                                                             \
    {"ending", NULL, SHOW_WORD, NULL},                                                           \
    {"status", NULL, SHOW_ID, NULL},                                                             \
    {NULL, "ending", SHOW_WORD, NULL}
/* clang-format on */

enum cell_kind {
    CELL_EMPTY,
    CELL_ABSENT,
    CELL_COUNT,
    CELL_SIGNED,
    CELL_REAL,
    CELL_TEXT,
    CELL_LIST
};

struct cell {
    enum cell_kind kind;
    union {
        uint64_t count; /* also a flag, and how many cells follow as a list's fields */
        int64_t integer;
        double real;
        const char *text;
    };
};

struct row {
    ARRAY(struct cell) cells;
    struct counters counters, second;
    profile_strings strings; /* made for this row */
    bool failed;             /* memory ran out */
};

/* What a row is sorted by. */
struct standing {
    uint64_t weight;
    const char *name;
    size_t row;
    uint64_t place; /* orders rows of one name: a line or an address */
};

enum view_order {
    ORDER_RANKED,  /* by falling weight */
    ORDER_NATURAL, /* as the rows come, unless they are cut or --sort is given */
    ORDER_FIXED,   /* never sorted or cut */
    ORDER_SERIES,  /* never sorted; text and CSV keep the first --top rows, and JSON all */
};

/* What a view is in JSON. */
enum view_layout {
    LAYOUT_ROWS,   /* an array of objects */
    LAYOUT_VALUES, /* an array of the last column that has a key */
    /* These two have one row and need no `row_count`. Text gives each column a line. */
    LAYOUT_OBJECT,
    LAYOUT_FIELDS, /* its keys go straight into the section's object */
};

enum { IN_TEXT = 1 << REPORT_TEXT, IN_JSON = 1 << REPORT_JSON, IN_CSV = 1 << REPORT_CSV };

struct view {
    const char *name, *title;
    const struct view_column *columns;
    unsigned needs;
    enum view_order order;
    bool has_counters;
    const char *second_key; /* names a second set of counters, or is NULL */
    bool overlaps;          /* its counters do not add up to the total */
    bool is_keyed;          /* JSON makes it an object, with the first column for keys */

    /* A view of a breakdown names it. Any other has these two, and `counters` if it has some. */
    enum breakdown_kind breakdown;
    size_t (*row_count)(const struct content *content);
    void (*counters)(const struct content *content, size_t index, struct row *row);

    /* Adds a cell for each column. */
    void (*describe)(const struct content *content, size_t index, struct row *row);
    /* Sets the name, and the weight if it is not a counter's. False leaves the row out. */
    bool (*stand)(const struct content *content, struct standing *standing);
    /* For a view with rows for each function: whether that is part of a run-time. */
    bool (*is_runtime)(const struct content *content, size_t index);

    /* The rest is for the views of a section (report/section.h), and may be left zero. */
    const char *key; /* in JSON, if it is not the name */
    enum view_layout layout;
    unsigned only;    /* the formats that have it, as IN_ bits; 0 for all */
    bool in_overview; /* the default text report shows it */
    /* Whether this profile has it. If not, naming it in --by is an error. */
    bool (*is_present)(const struct content *content);
    /* For columns that depend on the profile. They must last as long as the section's state. */
    const struct view_column *(*columns_for)(const struct content *content);
    /* Writes the text under the title in place of the table: a plot, say, or sentences, each line
     * indented by two. It may add section_put_table(). False if memory ran out. */
    bool (*put_text)(const struct content *content, size_t top, FILE *out);
};

extern const struct view view_runs, view_totals, view_counters, view_ratios, view_work;
extern const struct view view_modules, view_functions, view_lines, view_source, view_blocks;
extern const struct view view_mix, view_feeds, view_analyses;
extern const struct view view_threads, view_processes, view_ranks;
extern const struct view view_imbalance, view_function_imbalance;
extern const struct view view_regions, view_region_paths;

void row_empty(struct row *row);
/* As empty, but JSON leaves out the key rather than writing null. */
void row_absent(struct row *row);
void row_signed(struct row *row, int64_t integer);
/* For SHOW_PERCENT. Empty if `whole` is 0. */
void row_share(struct row *row, uint64_t part, uint64_t whole);
void row_count(struct row *row, uint64_t count);
/* Empty if negative, as PROFILE_NONE is. */
void row_id(struct row *row, int64_t id);
void row_real(struct row *row, double real);
/* Empty if NULL. The text must outlive the row. */
void row_text(struct row *row, const char *text);
void row_format(struct row *row, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The cells that are added between these two are the list's, item after item. */
size_t row_begin_list(struct row *row);
void row_end_list(struct row *row, size_t list);
/* Fills in ENDING_COLUMNS. PROFILE_NONE stands for a program that never started. */
void row_ending(struct row *row, const struct content *content, int32_t process);
void row_clear(struct row *row);
void row_free(struct row *row);

static inline const struct cell *next_cell(const struct cell *cell)
{
    return cell + 1 + (cell->kind == CELL_LIST ? cell->count : 0);
}

static inline bool is_blank(const struct cell *cell)
{
    return cell->kind == CELL_EMPTY || cell->kind == CELL_ABSENT;
}

static inline bool has_one_row(const struct view *view)
{
    return view->layout == LAYOUT_OBJECT || view->layout == LAYOUT_FIELDS;
}

static inline bool is_column(const struct view_column *column)
{
    return column->key || column->heading;
}

/* The counter that rows are ranked by, and that shares are of. */
enum counter view_sort_counter(const struct content *content);
bool view_is_sorted_by(const struct content *content, const char *key);

/* A view's rows in the order of output. Those after the first `shown` are cut. */
struct listing {
    const struct content *content;
    const struct view *view;
    ARRAY(struct view_column) columns; /* the view's, and those that sections add */
    ARRAY(struct standing) rows;       /* empty if they are simply in the view's order */
    size_t count, shown;
    struct row row;
};

enum listing_part { LIST_ALL, LIST_OWN, LIST_RUNTIME };

/* `listing` must be freed even after a failure. */
int listing_make(struct listing *listing, const struct content *content, const struct view *view,
                 enum listing_part part, size_t top, struct error *error);
/* Valid until the next call. NULL if memory ran out. */
const struct row *listing_row(struct listing *listing, size_t position);
/* Adds up the counters of the rows that are cut. */
void listing_rest(struct listing *listing, struct counters *counters, struct counters *second);
void listing_free(struct listing *listing);
