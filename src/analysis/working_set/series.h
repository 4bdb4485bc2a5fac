/* The periodic samples of one clock. Statistics take in all of them. To bound memory, only those
 * whose number (their time over the period) is a multiple of `stride` are kept. */
#pragma once

#include "analysis/budget.h"
#include "profile/tables_working_set.h"

struct page_sample {
    uint64_t pages[PAGE_KINDS];
};

struct page_moments {
    unsigned __int128 sum, sum_of_squares;
    uint64_t peak, peak_time;
};

struct page_series {
    uint64_t first_number, count;
    struct page_moments moments[PAGE_KINDS];
    uint64_t stride; /* a power of two */
    size_t kept_count, most_kept;
    TABLE(struct page_sample) kept;
};

/* Takes the next sample. False if memory ran out, and the series is then as it was. */
bool page_series_add(struct page_series *series, struct budget *budget, uint64_t time,
                     const struct page_sample *sample);
/* Doubles the stride until no more than `most_kept` samples are kept. */
void page_series_thin(struct page_series *series);
uint64_t page_series_first_kept(const struct page_series *series);

/* Fills in the row's statistics and its count. If it has a `closing_time`, there is one more
 * sample, of `closing_pages`. */
void page_series_summarize(const struct page_series *series, uint64_t closing_pages,
                           struct working_set_series *row);
