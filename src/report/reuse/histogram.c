#include "report/reuse/histogram.h"

#include "profile/packed.h"

enum { PAGE = REUSE_MOST_ROW_DISTANCES };
#define BEYOND_ALL_DISTANCES (UINT64_C(1) << 42)

/* The counts of the distances first, first + step, ... */
struct histogram_page {
    uint64_t first, step, touches;
    uint64_t *counts;
};

static struct histogram_page *page_of(struct histogram *histogram, uint64_t distance, uint64_t step)
{
    const uint64_t key[] = {distance - distance / step % PAGE * step, step};
    int32_t number = intern_add(&histogram->keys, key, sizeof key);
    if (number < 0 ||
        ((size_t)number == histogram->pages.count &&
         !array_push(&histogram->pages, (struct histogram_page){key[0], step, 0, NULL})))
        return NULL;
    struct histogram_page *page = &histogram->pages.items[number];
    page->counts = page->counts ?: calloc(PAGE, sizeof *page->counts);
    return page->counts ? page : NULL;
}

static int add_counts(struct histogram *histogram, const struct reuse_distances *row,
                      const packed_values *counts, struct error *error)
{
    uint64_t left = row->touches;
    struct histogram_page *page = NULL;
    size_t i = 0;
    for (size_t place = row->first / row->step % PAGE;
         i < counts->count && counts->items[i] <= left; i++, place = (place + 1) % PAGE) {
        if ((!page || place == 0) &&
            !(page = page_of(histogram, row->first + i * row->step, row->step)))
            return error_no_memory(error);
        page->counts[place] += counts->items[i];
        page->touches += counts->items[i];
        left -= counts->items[i];
    }
    if (left || i < counts->count)
        return error_set(error, "the counts of some reuse distances differ from their sum");
    return 0;
}

static int add_touches(struct histogram *histogram, uint64_t touches, struct error *error)
{
    if (touches > INT64_MAX - histogram->touches)
        return error_set(error, "there are more than 2^63 reuses");
    histogram->touches += touches;
    return 0;
}

int histogram_add_one(struct histogram *histogram, uint64_t distance, uint64_t touches,
                      struct error *error)
{
    const struct reuse_distances row = {.first = distance, .step = 1, .touches = touches};
    return add_touches(histogram, touches, error)
               ?: add_counts(histogram, &row, &(packed_values){&touches, 1, 1}, error);
}

int histogram_add(struct histogram *histogram, const struct reuse_distances *row,
                  struct error *error)
{
    if (add_touches(histogram, row->touches, error))
        return -1;
    packed_values counts = {0};
    int result = packed_unpack(row->counts, PAGE, &counts, error) < 0
                     ? -1
                     : add_counts(histogram, row, &counts, error);
    array_free(&counts);
    return result;
}

void histogram_free(struct histogram *histogram)
{
    ARRAY_EACH (page, &histogram->pages)
        free(page->counts);
    array_free(&histogram->pages);
    intern_free(&histogram->keys);
}

static uint64_t touches_below(const struct histogram *histogram, uint64_t limit)
{
    uint64_t touches = 0;
    ARRAY_EACH (page, &histogram->pages) {
        if (page->first + (PAGE - 1) * page->step < limit)
            touches += page->touches;
        else
            for (size_t i = 0; page->first + i * page->step < limit; i++)
                touches += page->counts[i];
    }
    return touches;
}

/* The least deviation from the centre that more than `half` of the touches do not exceed. */
static uint64_t median_deviation(const struct histogram *histogram, uint64_t centre, uint64_t half)
{
    uint64_t low = 0, high = BEYOND_ALL_DISTANCES;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        uint64_t within = touches_below(histogram, centre + middle + 1) -
                          touches_below(histogram, centre > middle ? centre - middle : 0);
        if (within > half)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool histogram_median(const struct histogram *histogram, uint64_t cold, uint64_t *median,
                      uint64_t *deviation)
{
    if (histogram->touches <= cold)
        return false;
    const uint64_t half = (histogram->touches + cold) / 2;
    *median = median_deviation(histogram, 0, half);
    *deviation = median_deviation(histogram, *median, half);
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct histogram_entry *a = left, *b = right;
    return COMPARE(a->distance, b->distance);
}

bool histogram_list(const struct histogram *histogram, histogram_entries *entries)
{
    ARRAY_EACH (page, &histogram->pages)
        for (size_t i = 0; i < PAGE; i++)
            if (page->counts[i] &&
                !array_push(entries, (struct histogram_entry){page->first + i * page->step,
                                                              page->counts[i]}))
                return false;
    array_sort(entries, compare_entries);
    size_t kept = 0;
    ARRAY_EACH (entry, entries) {
        if (kept > 0 && entries->items[kept - 1].distance == entry->distance)
            entries->items[kept - 1].touches += entry->touches;
        else
            entries->items[kept++] = *entry;
    }
    entries->count = kept;
    return true;
}
