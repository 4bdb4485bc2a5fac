/* Two profiles side by side, as the files of this folder share them. */
#pragma once

#include "report/content.h"
#include "report/diff/diff.h"

enum { SIDE_A, SIDE_B, SIDES };

/* What is compared: the six usual counters, these two, and the counters that options name. */
enum { MEASURE_CALLS = MAIN_COUNTERS, MEASURE_ITERATIONS, USUAL_MEASURES };
enum { MAX_MEASURES = USUAL_MEASURES + DIFF_MAX_LIMITS + 1 };

/* The whole program, a function, or the loops at one line. */
struct diff_row {
    const char *function; /* NULL for the totals */
    struct diff_side {
        bool is_present;
        const char *module, *file; /* the file may be NULL */
        int32_t line;
        uint64_t address; /* of a loop's header */
    } sides[SIDES];
    size_t values; /* in the comparison's: A's measures, then B's */
    uint64_t weight;
};

struct diff_breach {
    const struct diff_limit *limit;
    const struct diff_row *row;
    size_t measure;
};

struct comparison {
    const struct diff_options *options;
    struct content contents[SIDES];
    size_t measure_count, sort_measure;
    int counters[MAX_MEASURES]; /* of each measure; -1 for calls and iterations */
    bool has_loops;

    ARRAY(struct diff_row) rows[DIFF_SCOPES]; /* by falling change */
    ARRAY(uint64_t) values;
    ARRAY(struct diff_breach) breaches;
    profile_strings notes;
};

static inline uint64_t *diff_values(const struct comparison *comparison, const struct diff_row *row,
                                    int side)
{
    return comparison->values.items + row->values + side * comparison->measure_count;
}

static inline uint64_t diff_distance(const struct comparison *comparison,
                                     const struct diff_row *row, size_t measure)
{
    uint64_t a = diff_values(comparison, row, SIDE_A)[measure];
    uint64_t b = diff_values(comparison, row, SIDE_B)[measure];
    return a > b ? a - b : b - a;
}

/* The side that names a row: B, unless it is only in A. */
static inline const struct diff_side *diff_naming_side(const struct diff_row *row)
{
    return &row->sides[row->sides[SIDE_B].is_present];
}

const char *diff_measure_key(const struct comparison *comparison, size_t measure);
size_t diff_find_measure(const struct comparison *comparison, const char *key);
/* Whether rows of the scope have the measure, and both profiles can tell it. */
bool diff_knows(const struct comparison *comparison, enum diff_scope scope, size_t measure);

/* What the scope's rows are sorted by. */
static inline size_t diff_table_measure(const struct comparison *comparison, enum diff_scope scope)
{
    if (diff_knows(comparison, scope, comparison->sort_measure))
        return comparison->sort_measure;
    return diff_knows(comparison, scope, COUNTER_INSTRUCTIONS) ? COUNTER_INSTRUCTIONS
                                                               : COUNTER_LOADS;
}

/* Each of these is a step of diff_write(), in this order. */
int diff_match(struct comparison *comparison, struct error *error);
int diff_note_mismatches(struct comparison *comparison, struct error *error);
int diff_apply_limits(struct comparison *comparison, struct error *error);
/* These are false if memory ran out. */
bool diff_put_text(const struct comparison *comparison, FILE *out);
bool diff_put_json(const struct comparison *comparison, FILE *out);
bool diff_put_csv(const struct comparison *comparison, FILE *out);

/* "+12.5%", "new" */
struct figure diff_relative_change(uint64_t a, uint64_t b);
/* Adds a sentence for the breach. False if memory ran out. */
bool diff_describe_breach(const struct comparison *comparison, const struct diff_breach *breach,
                          profile_strings *sentences);
