/* Finds what is the same code in two profiles, although it was edited, moved and built again.
 *
 * Functions and loops of both profiles go into one list, sorted by module and function name, so
 * that each name's items lie together. A compiler makes several loops of one source loop, so those
 * at one line are taken as one. If the function then has the same nest of loops on both sides, they
 * pair up in source order. Otherwise a loop pairs with the one that is as far from the function's
 * first line, which survives edits above the function. */
#include <string.h>

#include "report/diff/comparison.h"
#include "verdict/loops/forest.h"

struct item {
    const char *module_name; /* not ended by a zero byte */
    int module_length;
    const char *function, *function_file; /* the latter only where a name is not enough */
    int side;
    int32_t subject;        /* a row of the breakdown, or a body of the forest */
    uint32_t depth;         /* 0 for the function itself */
    const char *other_file; /* of a loop that is not in its function's file; else "" */
    int64_t position;       /* of a loop: lines, or without them bytes, from the function's start */
    struct diff_side shown;
};

struct matcher {
    struct comparison *comparison;
    struct loop_forest forests[SIDES];
    ARRAY(struct item) items;
    const char *renamed_from, *renamed_to; /* B's program and A's, if their names differ */
};

static const char *file_of(const struct profile *profile, int32_t file)
{
    return file == PROFILE_NONE ? NULL : profile->files.items[file].path;
}

static const char *last_part(const char *path)
{
    return path ? basename(path) : "";
}

static bool has_module(const struct profile *profile, const char *name)
{
    ARRAY_EACH (module, &profile->modules)
        if (strcmp(last_part(module->path), name) == 0)
            return true;
    return false;
}

/* The name of the one executable that `other` has no module of; or NULL. */
static const char *own_program(const struct profile *profile, const struct profile *other)
{
    const char *found = NULL;
    ARRAY_EACH (module, &profile->modules) {
        const char *name = last_part(module->path);
        if (*name == '[' || strstr(name, ".so") || has_module(other, name))
            continue;
        if (found && strcmp(found, name) != 0)
            return NULL;
        found = name;
    }
    return found;
}

static struct item item_of_function(const struct matcher *matcher, int side, int32_t index)
{
    const struct profile *profile = matcher->comparison->contents[side].profile;
    const struct profile_function *function = &profile->functions.items[index];
    const char *path = profile->modules.items[function->module].path, *name = last_part(path);
    if (matcher->renamed_from && matcher->renamed_to && strcmp(name, matcher->renamed_from) == 0)
        name = matcher->renamed_to;
    const char *version = strstr(name, ".so.");
    return (struct item){
        .module_name = name,
        .module_length = (int)(version ? version + strlen(".so") - name : (ptrdiff_t)strlen(name)),
        .function = function->name,
        .function_file = last_part(file_of(profile, function->file)),
        .side = side,
        .other_file = "",
        .shown = {true, path, file_of(profile, function->file), function->line, function->address},
    };
}

static struct item item_of_loop(const struct matcher *matcher, int side, int32_t index)
{
    const struct profile *profile = matcher->comparison->contents[side].profile;
    const struct loop_forest *forest = &matcher->forests[side];
    const struct loop_body *body = &forest->bodies.items[index];
    struct item item = item_of_function(matcher, side, body->function);
    struct diff_side function = item.shown;
    item.subject = index;
    item.depth = body->depth;
    item.shown = (struct diff_side){true, function.module, NULL, 0,
                                    forest->graph.nodes.items[body->header].address};
    item.position = (int64_t)(item.shown.address - function.address);
    item.other_file = "/"; /* no file's name, so that bytes never pass for lines */
    if (body->location == PROFILE_NONE || profile->locations.items[body->location].line == 0)
        return item;
    const struct profile_location *location = &profile->locations.items[body->location];
    item.shown.file = file_of(profile, location->file);
    item.shown.line = location->line;
    bool is_at_home = strcmp(last_part(item.shown.file), item.function_file) == 0;
    item.other_file = is_at_home ? "" : last_part(item.shown.file);
    item.position = is_at_home ? (int64_t)location->line - function.line : location->line;
    return item;
}

static int collect(struct matcher *matcher, int side, struct error *error)
{
    const struct content *content = &matcher->comparison->contents[side];
    const struct breakdown *functions = &content->breakdowns[BY_FUNCTION];
    ARRAY_EACH (row, &functions->rows) {
        struct item item = item_of_function(matcher, side, row->subject);
        item.subject = (int32_t)(row - functions->rows.items);
        if (!array_push(&matcher->items, item))
            return error_no_memory(error);
    }
    if (matcher->comparison->has_loops &&
        loop_forest_make(&matcher->forests[side], &content->tally, error))
        return -1;
    for (size_t loop = 0; loop < matcher->forests[side].loop_count; loop++)
        if (!array_push(&matcher->items, item_of_loop(matcher, side, (int32_t)loop)))
            return error_no_memory(error);
    return 0;
}

static int compare_names(const struct item *a, const struct item *b)
{
    return COMPARE(a->module_length, b->module_length)
               ?: memcmp(a->module_name, b->module_name, a->module_length)
                      ?: strcmp(a->function, b->function);
}

static int compare_functions(const struct item *a, const struct item *b)
{
    return compare_names(a, b) ?: strcmp(a->function_file, b->function_file);
}

static int compare_places(const struct item *a, const struct item *b)
{
    return strcmp(a->other_file, b->other_file) ?: COMPARE(a->position, b->position);
}

/* Within a function: A's rows of it, B's, A's loops, B's. */
static int rank_of(const struct item *item)
{
    return (item->depth > 0) * SIDES + item->side;
}

static int compare_items(const void *first, const void *second)
{
    const struct item *a = first, *b = second;
    return compare_functions(a, b) ?: COMPARE(rank_of(a), rank_of(b))
                                          ?: compare_places(a, b) ?: COMPARE(a->depth, b->depth)
                                                                      ?: COMPARE(a->subject, b->subject);
}

struct span {
    struct item *first, *end;
};

typedef int item_order(const struct item *a, const struct item *b);

/* Takes the items that are like the first off the front. */
static struct span take_alike(struct span *rest, item_order *order)
{
    struct span taken = {rest->first, rest->first};
    while (taken.end < rest->end && order(taken.first, taken.end) == 0)
        taken.end++;
    rest->first = taken.end;
    return taken;
}

/* A file's name tells static functions apart, but must not keep a moved function from itself. */
static void forget_needless_files(struct span all)
{
    while (all.first < all.end) {
        struct span named = take_alike(&all, compare_names);
        const char *files[SIDES] = {NULL, NULL};
        bool is_ambiguous = false;
        for (const struct item *item = named.first; item < named.end; item++) {
            is_ambiguous |=
                files[item->side] && strcmp(files[item->side], item->function_file) != 0;
            files[item->side] = item->function_file;
        }
        for (struct item *item = named.first; item < named.end && !is_ambiguous; item++)
            item->function_file = "";
    }
}

static void add_counters(const struct comparison *comparison, const struct counters *counters,
                         uint64_t *values)
{
    for (size_t measure = 0; measure < comparison->measure_count; measure++)
        if (comparison->counters[measure] >= 0)
            values[measure] += counters->values[comparison->counters[measure]];
}

static void add_item(const struct matcher *matcher, const struct item *item, uint64_t *values)
{
    struct counters counters;
    if (item->depth > 0) {
        const struct loop_forest *forest = &matcher->forests[item->side];
        loop_body_counters(forest, &forest->bodies.items[item->subject], &counters);
        values[MEASURE_ITERATIONS] += forest->bodies.items[item->subject].iterations;
    } else {
        const struct content *content = &matcher->comparison->contents[item->side];
        breakdown_counters(&content->breakdowns[BY_FUNCTION], item->subject, &counters);
        values[MEASURE_CALLS] += breakdown_calls(&content->breakdowns[BY_FUNCTION], item->subject);
    }
    add_counters(matcher->comparison, &counters, values);
}

static struct diff_row *new_row(struct comparison *comparison, enum diff_scope scope)
{
    size_t values = comparison->values.count;
    if (!array_extend(&comparison->values, SIDES * comparison->measure_count) ||
        !array_push(&comparison->rows[scope], (struct diff_row){.values = values}))
        return NULL;
    return &comparison->rows[scope].items[comparison->rows[scope].count - 1];
}

static bool add_row(struct matcher *matcher, enum diff_scope scope, const struct span spans[SIDES])
{
    struct diff_row *row = new_row(matcher->comparison, scope);
    for (int side = 0; row && side < SIDES; side++) {
        if (spans[side].first == spans[side].end)
            continue;
        row->function = spans[side].first->function;
        row->sides[side] = spans[side].first->shown;
        for (const struct item *item = spans[side].first; item < spans[side].end; item++)
            add_item(matcher, item, diff_values(matcher->comparison, row, side));
    }
    return row;
}

static bool have_same_nest(struct span a, struct span b)
{
    while (a.first < a.end && b.first < b.end) {
        const struct item *in_a = take_alike(&a, compare_places).first;
        const struct item *in_b = take_alike(&b, compare_places).first;
        if (in_a->depth != in_b->depth || strcmp(in_a->other_file, in_b->other_file) != 0)
            return false;
    }
    return a.first == a.end && b.first == b.end;
}

static bool match_loops(struct matcher *matcher, struct span a, struct span b)
{
    bool pairs_in_order = have_same_nest(a, b);
    while (a.first < a.end || b.first < b.end) {
        int order = a.first == a.end   ? 1
                    : b.first == b.end ? -1
                    : pairs_in_order   ? 0
                                       : compare_places(a.first, b.first);
        struct span pair[SIDES] = {0};
        if (order <= 0)
            pair[SIDE_A] = take_alike(&a, compare_places);
        if (order >= 0)
            pair[SIDE_B] = take_alike(&b, compare_places);
        if (!add_row(matcher, DIFF_LOOPS, pair))
            return false;
    }
    return true;
}

static bool match_function(struct matcher *matcher, struct span function)
{
    struct span parts[2 * SIDES];
    for (int rank = 0; rank < 2 * SIDES; rank++) {
        parts[rank].first = function.first;
        while (function.first < function.end && rank_of(function.first) == rank)
            function.first++;
        parts[rank].end = function.first;
    }
    return add_row(matcher, DIFF_FUNCTIONS, parts) &&
           match_loops(matcher, parts[SIDES + SIDE_A], parts[SIDES + SIDE_B]);
}

static bool match_all(struct matcher *matcher)
{
    struct comparison *comparison = matcher->comparison;
    struct diff_row *totals = new_row(comparison, DIFF_TOTALS);
    for (int side = 0; totals && side < SIDES; side++) {
        totals->sides[side].is_present = true;
        add_counters(comparison, &comparison->contents[side].tally.total,
                     diff_values(comparison, totals, side));
    }
    if (!totals || !matcher->items.count)
        return totals;
    struct span all = {matcher->items.items, matcher->items.items + matcher->items.count};
    array_sort(&matcher->items, compare_items);
    forget_needless_files(all);
    array_sort(&matcher->items, compare_items);
    while (all.first < all.end)
        if (!match_function(matcher, take_alike(&all, compare_functions)))
            return false;
    return true;
}

static int compare_rows(const void *first, const void *second)
{
    const struct diff_row *a = first, *b = second;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->values, b->values);
}

static void sort_rows(struct comparison *comparison, enum diff_scope scope)
{
    size_t measure = diff_table_measure(comparison, scope);
    ARRAY_EACH (row, &comparison->rows[scope])
        row->weight = diff_distance(comparison, row, measure);
    array_sort(&comparison->rows[scope], compare_rows);
}

int diff_match(struct comparison *comparison, struct error *error)
{
    const struct profile *a = comparison->contents[SIDE_A].profile;
    const struct profile *b = comparison->contents[SIDE_B].profile;
    struct matcher matcher = {.comparison = comparison,
                              .renamed_from = own_program(b, a),
                              .renamed_to = own_program(a, b)};
    int result = collect(&matcher, SIDE_A, error) || collect(&matcher, SIDE_B, error) ? -1 : 0;
    if (result == 0 && !match_all(&matcher))
        result = error_no_memory(error);
    for (enum diff_scope scope = DIFF_FUNCTIONS; result == 0 && scope < DIFF_SCOPES; scope++)
        sort_rows(comparison, scope);
    for (int side = 0; side < SIDES; side++)
        loop_forest_free(&matcher.forests[side]);
    array_free(&matcher.items);
    return result;
}
