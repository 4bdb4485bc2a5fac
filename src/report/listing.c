/* Sorts and cuts a view's rows. */
#include <string.h>

#include "report/view.h"

enum counter view_sort_counter(const struct content *content)
{
    int counter = content->options->sort ? counter_find(content->options->sort) : -1;
    return counter < 0 ? COUNTER_INSTRUCTIONS : (enum counter)counter;
}

bool view_is_sorted_by(const struct content *content, const char *key)
{
    return content->options->sort && strcmp(content->options->sort, key) == 0;
}

static size_t count_rows(const struct content *content, const struct view *view)
{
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
    return strcmp(a->name, b->name) ?: COMPARE(a->row, b->row);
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

int listing_make(struct listing *listing, const struct content *content, const struct view *view,
                 enum listing_part part, size_t top, struct error *error)
{
    *listing = (struct listing){.content = content, .view = view};
    enum counter counter = view_sort_counter(content);
    for (size_t index = 0, count = count_rows(content, view); index < count; index++) {
        if (!is_in_part(listing, part, index))
            continue;
        fill_counters(listing, index);
        struct standing standing = {listing->row.counters.values[counter], "", index};
        if ((!view->stand || view->stand(content, &standing)) &&
            !array_push(&listing->rows, standing))
            return error_no_memory(error);
    }
    bool is_cut = view->order != ORDER_FIXED && top < listing->rows.count;
    listing->shown = is_cut ? top : listing->rows.count;
    if (view->order == ORDER_RANKED ||
        (view->order == ORDER_NATURAL && (is_cut || content->options->sort)))
        array_sort(&listing->rows,
                   view_is_sorted_by(content, "name") ? compare_names : compare_weights);
    return 0;
}

const struct row *listing_row(struct listing *listing, size_t position)
{
    size_t index = listing->rows.items[position].row;
    row_clear(&listing->row);
    fill_counters(listing, index);
    if (listing->view->describe)
        listing->view->describe(listing->content, index, &listing->row);
    return listing->row.failed ? NULL : &listing->row;
}

void listing_rest(struct listing *listing, struct counters *counters, struct counters *second)
{
    *counters = *second = (struct counters){0};
    for (size_t position = listing->shown; position < listing->rows.count; position++) {
        fill_counters(listing, listing->rows.items[position].row);
        counters_add(counters, &listing->row.counters);
        counters_add(second, &listing->row.second);
    }
}

void listing_free(struct listing *listing)
{
    array_free(&listing->rows);
    row_free(&listing->row);
}
