#include "analysis/working_set/tracker.h"

#include <string.h>

enum { LEAF_BITS = 6, LEAF_PAGES = 1 << LEAF_BITS };

bool page_tracker_open(struct page_tracker *tracker, struct budget *budget, uint64_t every,
                       uint64_t tau, uint64_t start_time, size_t most_samples)
{
    uint64_t first = start_time / every + 1;
    *tracker = (struct page_tracker){
        .budget = budget,
        .every = every,
        .tau = tau,
        .start_time = start_time,
        .next_sample = first * every,
        .series = {.first_number = first, .stride = 1, .most_kept = most_samples},
    };
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        address_map_init(&tracker->tables[kind].pages, budget, sizeof(struct page), LEAF_BITS);
        if (!window_open(&tracker->tables[kind].window, budget, first * every, every, tau))
            return false;
    }
    return true;
}

/* Gives a TABLE that shares another's items a copy of its own, or nothing if that fails. */
#define unshare(budget, table)                                                                     \
    (((table)->items =                                                                             \
          duplicate(budget, (table)->items, (table)->capacity * sizeof *(table)->items)) != NULL)

static void *duplicate(struct budget *budget, const void *items, size_t bytes)
{
    void *copy = budget_take(budget, bytes);
    return copy && bytes ? memcpy(copy, items, bytes) : copy;
}

static bool unshare_pages(struct address_map *pages)
{
    const struct address_map shared = *pages;
    address_map_init(pages, shared.budget, sizeof(struct page), LEAF_BITS);
    for (size_t i = 0; i < shared.leaf_count; i++) {
        void *leaf = address_map_leaf(pages, shared.leaves.items[i].first_key);
        if (!leaf)
            return false;
        memcpy(leaf, shared.leaves.items[i].items, LEAF_PAGES * sizeof(struct page));
    }
    return true;
}

/* Every step is taken even after a failure, so that nothing stays shared. */
bool page_tracker_copy(struct page_tracker *copy, const struct page_tracker *tracker,
                       size_t most_samples)
{
    *copy = *tracker;
    bool is_whole = unshare(copy->budget, &copy->series.kept);
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        struct page_table *table = &copy->tables[kind];
        is_whole &= unshare_pages(&table->pages);
        is_whole &= unshare(copy->budget, &table->window.buckets);
        is_whole &= unshare(copy->budget, &table->ended);
    }
    copy->series.most_kept = most_samples;
    if (is_whole)
        page_series_thin(&copy->series);
    return is_whole;
}

void page_tracker_forget_pages(struct page_tracker *tracker)
{
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        struct page_table *table = &tracker->tables[kind];
        address_map_free(&table->pages);
        table_free(tracker->budget, &table->window.buckets);
        table_free(tracker->budget, &table->ended);
        *table = (struct page_table){.life_count = table->life_count};
    }
}

void page_tracker_free(struct page_tracker *tracker)
{
    page_tracker_forget_pages(tracker);
    table_free(tracker->budget, &tracker->series.kept);
    *tracker = (struct page_tracker){0};
}

static bool make_room_for_ended(const struct page_tracker *tracker, struct page_table *table)
{
    uint64_t last_sample = tracker->next_sample - tracker->every;
    size_t kept = 0;
    for (size_t i = 0; i < table->ended_count; i++)
        if (table->ended.items[i] + tracker->tau > last_sample)
            table->ended.items[kept++] = table->ended.items[i];
    table->ended_count = kept;
    return table_reserve(tracker->budget, &table->ended, 2 * kept + 1);
}

bool page_tracker_begin_life(struct page_tracker *tracker, enum page_kind kind, struct page *page,
                             uint32_t lives)
{
    struct page_table *table = &tracker->tables[kind];
    if (page->last_time) {
        if (table->ended_count == table->ended.capacity && !make_room_for_ended(tracker, table))
            return false;
        table->ended.items[table->ended_count++] = page->last_time;
    }
    *page = (struct page){.accesses = page->accesses, .lives = lives};
    table->life_count++;
    return true;
}

bool page_tracker_sample(struct page_tracker *tracker, struct page_sample *sample)
{
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        struct window *window = &tracker->tables[kind].window;
        sample->pages[kind] = window->pages;
        if (!window_advance(window, tracker->budget, tracker->every))
            return false;
    }
    if (!page_series_add(&tracker->series, tracker->budget, tracker->next_sample, sample))
        return false;
    tracker->next_sample += tracker->every;
    return true;
}

static uint64_t count_touched_after(const struct page_table *table, uint64_t horizon)
{
    uint64_t count = 0;
    for (size_t i = 0; i < table->pages.leaf_count; i++) {
        const struct page *pages = table->pages.leaves.items[i].items;
        for (size_t p = 0; p < LEAF_PAGES; p++)
            count += pages[p].last_time > horizon;
    }
    for (size_t i = 0; i < table->ended_count; i++)
        count += table->ended.items[i] > horizon;
    return count;
}

bool page_tracker_closing_sample(const struct page_tracker *tracker, uint64_t time,
                                 struct page_sample *sample)
{
    if (time <= tracker->start_time || time <= tracker->next_sample - tracker->every)
        return false;
    uint64_t horizon = time > tracker->tau ? time - tracker->tau : 0;
    for (int kind = 0; kind < PAGE_KINDS; kind++)
        sample->pages[kind] = count_touched_after(&tracker->tables[kind], horizon);
    return true;
}
