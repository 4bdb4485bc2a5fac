/* The pages and the samples of one clock: a process's, or a thread's own. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/working_set/series.h"
#include "analysis/working_set/window.h"

/* A page has a new life whenever it is touched after it was unmapped. */
struct page {
    uint64_t accesses, last_time;
    uint32_t lives;
    /* Only a process's pages have the rest. */
    uint32_t touch;       /* its place among the open touches, plus one; or 0 */
    uint32_t instruction; /* the first that touched it in this life; of code, see page_list.c */
    bool is_unmapped;
    bool awaits_phase;
};

struct page_table {
    struct address_map pages;
    struct window window;
    uint64_t life_count;
    /* The last accesses of lives that are over, for as long as a sample may cover them. */
    size_t ended_count;
    TABLE(uint64_t) ended;
};

struct page_tracker {
    struct budget *budget;
    uint64_t every, tau;
    uint64_t start_time, next_sample;
    struct page_table tables[PAGE_KINDS];
    struct page_series series;
};

/* Those that return a bool return false if memory ran out. The tracker must still be freed. */

bool page_tracker_open(struct page_tracker *tracker, struct budget *budget, uint64_t every,
                       uint64_t tau, uint64_t start_time, size_t most_samples);
bool page_tracker_copy(struct page_tracker *copy, const struct page_tracker *tracker,
                       size_t most_samples);
/* Keeps the series and the counts of lives. */
void page_tracker_forget_pages(struct page_tracker *tracker);
void page_tracker_free(struct page_tracker *tracker);

/* The page's old life, if it had one, stays in the samples that cover its last access. */
bool page_tracker_begin_life(struct page_tracker *tracker, enum page_kind kind, struct page *page,
                             uint32_t lives);
/* At the time `next_sample`, with the windows up to date. */
bool page_tracker_sample(struct page_tracker *tracker, struct page_sample *sample);
/* The sample for an end at `time`; false if no instructions are left over. It visits every page. */
bool page_tracker_closing_sample(const struct page_tracker *tracker, uint64_t time,
                                 struct page_sample *sample);
