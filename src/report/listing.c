/* Sorts and cuts a view's rows. */
#include <string.h>

#include "report/sections.h"

enum counter view_sort_counter(const struct content *content)
{
    int counter = content->options->sort ? counter_find(content->options->sort) : -1;
    return counter < 0 ? tally_leading_counter(&content->tally) : (enum counter)counter;
}

bool view_is_sorted_by(const struct content *content, const char *key)
{
    return content->options->sort && strcmp(content->options->sort, key) == 0;
}

static size_t count_rows(const struct content *content, const struct view *view)
{
    if (has_one_row(view))
        return 1;
    return view->row_count ? view->row_count(content)
                           : content->breakdowns[view->breakdown].rows.count;
}

static void fill_counters(struct listing *listing, size_t index)
{
    const struct view *view = listing->view;
    const struct breakdown *breakdown = &listing->content->breakdowns[view->breakdown];
    if (view->counters) {
        view->counters(listing->content, index, &listing->row);
    } else if (view->has_counters) {
        breakdown_counters(breakdown, index, &listing->row.counters);
        if (view->second_key)
            breakdown_own_counters(breakdown, index, &listing->row.second);
    }
}

static int compare_names(const void *left, const void *right)
{
    const struct standing *a = left, *b = right;
    return strcmp(a->name, b->name) ?: COMPARE(a->place, b->place) ?: COMPARE(a->row, b->row);
}

static int compare_weights(const void *left, const void *right)
{
    const struct standing *a = left, *b = right;
    return COMPARE(b->weight, a->weight) ?: compare_names(a, b);
}

static bool is_in_part(const struct listing *listing, enum listing_part part, size_t index)
{
    return part == LIST_ALL ||
           listing->view->is_runtime(listing->content, index) == (part == LIST_RUNTIME);
}

static bool add_columns(struct listing *listing, const struct view_column *column)
{
    for (; column && is_column(column); column++)
        if (!array_push(&listing->columns, *column))
            return false;
    return true;
}

static bool list_columns(struct listing *listing)
{
    const struct view *view = listing->view;
    bool listed = add_columns(listing, view->columns_for ? view->columns_for(listing->content)
                                                         : view->columns);
    ARRAY_EACH (coverage, &listing->content->coverages) {
        const struct addition *addition = section_addition(coverage->section, view);
        listed = listed && (!addition || add_columns(listing, addition->columns));
    }
    return listed && array_extend(&listing->columns, 1);
}

static bool list_rows(struct listing *listing, enum listing_part part)
{
    const struct view *view = listing->view;
    enum counter counter = view_sort_counter(listing->content);
    for (size_t index = 0; index < listing->count; index++) {
        if (!is_in_part(listing, part, index))
            continue;
        fill_counters(listing, index);
        struct standing standing = {listing->row.counters.values[counter], "", .row = index};
        if ((!view->stand || view->stand(listing->content, &standing)) &&
            !array_push(&listing->rows, standing))
            return false;
    }
    listing->count = listing->rows.count;
    return true;
}

static bool may_be_cut(const struct content *content, const struct view *view)
{
    return view->order != ORDER_FIXED &&
           (view->order != ORDER_SERIES || content->options->format != REPORT_JSON);
}

int listing_make(struct listing *listing, const struct content *content, const struct view *view,
                 enum listing_part part, size_t top, struct error *error)
{
    *listing =
        (struct listing){.content = content, .view = view, .count = count_rows(content, view)};
    bool is_as_it_comes = view->order >= ORDER_FIXED && !view->stand && part == LIST_ALL;
    if (!list_columns(listing) || (!is_as_it_comes && !list_rows(listing, part)))
        return error_no_memory(error);
    bool is_cut = may_be_cut(content, view) && top < listing->count;
    listing->shown = is_cut ? top : listing->count;
    if (view->order == ORDER_RANKED ||
        (view->order == ORDER_NATURAL && (is_cut || content->options->sort)))
        array_sort(&listing->rows,
                   view_is_sorted_by(content, "name") ? compare_names : compare_weights);
    return 0;
}

static size_t index_at(const struct listing *listing, size_t position)
{
    return listing->rows.count ? listing->rows.items[position].row : position;
}

static void describe_additions(struct listing *listing, size_t index)
{
    const struct content *content = listing->content;
    int32_t function = listing->view == &view_functions
                           ? content->breakdowns[BY_FUNCTION].rows.items[index].subject
                           : PROFILE_NONE;
    ARRAY_EACH (coverage, &content->coverages) {
        const struct addition *addition = section_addition(coverage->section, listing->view);
        if (addition)
            addition->describe(content, function, &listing->row);
    }
}

const struct row *listing_row(struct listing *listing, size_t position)
{
    size_t index = index_at(listing, position);
    row_clear(&listing->row);
    fill_counters(listing, index);
    if (listing->view->describe)
        listing->view->describe(listing->content, index, &listing->row);
    describe_additions(listing, index);
    return listing->row.failed ? NULL : &listing->row;
}

void listing_rest(struct listing *listing, struct counters *counters, struct counters *second)
{
    *counters = *second = (struct counters){0};
    for (size_t i = listing->shown; listing->view->has_counters && i < listing->count; i++) {
        fill_counters(listing, index_at(listing, i));
        counters_add(counters, &listing->row.counters);
        counters_add(second, &listing->row.second);
    }
}

void listing_free(struct listing *listing)
{
    array_free(&listing->columns);
    array_free(&listing->rows);
    row_free(&listing->row);
}
