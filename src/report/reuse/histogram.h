/* The exact histogram of reuse distances, summed over processes, and its median. */
#pragma once

#include "base/intern.h"
#include "profile/tables_reuse.h"

/* All zeros is empty. */
struct histogram {
    ARRAY(struct histogram_page) pages;
    struct intern keys;
    uint64_t touches; /* at most INT64_MAX */
};

struct histogram_entry {
    uint64_t distance, touches;
};

typedef ARRAY(struct histogram_entry) histogram_entries;

/* Fails if the row contradicts itself, or memory ran out. */
int histogram_add(struct histogram *histogram, const struct reuse_distances *row,
                  struct error *error);
int histogram_add_one(struct histogram *histogram, uint64_t distance, uint64_t touches,
                      struct error *error);
void histogram_free(struct histogram *histogram);

/* The least distance that more than half of all touches do not exceed, where the `cold` ones exceed
 * any; and the same of their deviations from it. False if the median is infinite. */
bool histogram_median(const struct histogram *histogram, uint64_t cold, uint64_t *median,
                      uint64_t *deviation);
/* The distances that occur, rising. False if memory ran out. */
bool histogram_list(const struct histogram *histogram, histogram_entries *entries);
