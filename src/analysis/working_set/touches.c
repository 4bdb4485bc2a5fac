/* What is done once for a page between two stops, however often it is accessed. */
#include "analysis/working_set/state.h"

enum { PHASE_LEAF_BITS = 7, FEW_TOUCHES = 64 };

/* A free hint holds a number that belongs elsewhere. Page 0 belongs to the first. */
static void clear_hint(struct working_set *set, struct page_hint *hint)
{
    hint->number = hint == set->hints;
}

void working_set_clear_hints(struct working_set *set)
{
    for (size_t i = 0; i < LENGTH_OF(set->hints); i++)
        clear_hint(set, &set->hints[i]);
}

static struct page *thread_page(struct working_set *set, enum page_kind kind, uint64_t number,
                                uint32_t lives)
{
    struct page_tracker *tracker = &present_thread(set)->tracker;
    struct page *page = address_map_get(&tracker->tables[kind].pages, number);
    if (!page || (page->lives != lives && !page_tracker_begin_life(tracker, kind, page, lives)))
        return NULL;
    return page;
}

/* All memory is taken here, so that closing a touch cannot fail. */
static bool add_touch(struct working_set *set, struct touch touch)
{
    struct page *page = touch.page;
    size_t count = set->touch_count + (size_t)1;
    if (!table_reserve(set->budget, &set->touches, count) ||
        (set->has_phases && !table_reserve(set->budget, &set->waiting, set->waiting_count + count)))
        return false;
    if ((!page->lives || page->is_unmapped) &&
        !page_tracker_begin_life(&set->process, touch.kind, page, page->lives % UINT32_MAX + 1))
        return false;
    if (set->thread_count > 1 &&
        !(touch.thread_page = thread_page(set, touch.kind, touch.number, page->lives)))
        return false;
    touch.old_accesses = touch.phase_accesses = page->accesses;
    touch.old_time = page->last_time;
    set->touches.items[set->touch_count] = touch;
    page->touch = ++set->touch_count;
    return true;
}

struct page *working_set_open_touch(struct working_set *set, enum page_kind kind, uint64_t number,
                                    uint64_t time, uint32_t instruction)
{
    struct page *page = address_map_get(&set->process.tables[kind].pages, number);
    if (!page || (!page->touch && !add_touch(set, (struct touch){.page = page,
                                                                 .number = number,
                                                                 .first_time = time,
                                                                 .instruction = instruction,
                                                                 .kind = kind})))
        return NULL;
    if (kind == DATA_PAGES)
        *page_hint_for(set, number) = (struct page_hint){number, page};
    return page;
}

bool working_set_visit_bytes(struct working_set *set, enum page_kind kind, uint64_t address,
                             uint32_t size, struct visits visits)
{
    uint64_t number = address >> set->page_bits, last = (address + size - 1) >> set->page_bits;
    do {
        if (!visit_page(set, kind, number, visits))
            return false;
    } while (number++ != last);
    return true;
}

/* The next sample's own part of its window begins after `start`. A page that is touched there, but
 * not in the `tau` instructions before, is new to it. */
static void credit_new_page(struct working_set *set, const struct touch *touch)
{
    const struct page_tracker *process = &set->process;
    uint64_t time = process->next_sample, tau = process->tau;
    uint64_t start = time - (tau < process->every ? tau : process->every);
    if (touch->first_time <= start || (touch->old_time && touch->old_time + tau > start))
        return;
    struct credit *credit = &set->credits[touch->kind].items[touch->instruction];
    struct credit *best = &set->best_credits[touch->kind];
    *credit =
        (struct credit){time, credit->time == time ? credit->pages + 1 : 1, touch->instruction};
    if (best->time != time || credit->pages > best->pages ||
        (credit->pages == best->pages && credit->instruction < best->instruction))
        *best = *credit;
}

static void move_in_window(struct window *window, uint64_t old_time, uint64_t time)
{
    window_count(window, old_time, -1);
    window_count(window, time, 1);
}

static void pass_to_thread(struct working_set *set, const struct touch *touch)
{
    struct page *page = touch->thread_page;
    uint64_t time = touch->page->last_time - set->thread_lag;
    move_in_window(&present_thread(set)->tracker.tables[touch->kind].window, page->last_time, time);
    page->last_time = time;
}

static struct page_life life_of(const struct touch *touch)
{
    return (struct page_life){touch->number, touch->page, touch->page->lives, touch->kind};
}

static void close_touch(struct working_set *set, const struct touch *touch)
{
    struct page *page = touch->page;
    page->touch = 0;
    clear_hint(set, page_hint_for(set, touch->number));
    if (!touch->old_time)
        page->instruction = touch->instruction;
    move_in_window(&set->process.tables[touch->kind].window, touch->old_time, page->last_time);
    credit_new_page(set, touch);
    if (touch->thread_page)
        pass_to_thread(set, touch);
    if (set->has_phases && page->accesses != touch->phase_accesses && !page->awaits_phase) {
        page->awaits_phase = true;
        set->waiting.items[set->waiting_count++] = life_of(touch);
    }
}

void working_set_close_touches(struct working_set *set)
{
    for (uint32_t i = 0; i < set->touch_count; i++)
        close_touch(set, &set->touches.items[i]);
    set->touch_count = 0;
}

static struct phase_pages *pages_of_phase(struct working_set *set, size_t phase)
{
    if (!table_reserve(set->budget, &set->phases, phase + 1))
        return NULL;
    struct phase_pages *pages = &set->phases.items[phase];
    for (int kind = 0; kind < PAGE_KINDS; kind++)
        if (!pages->lives[kind].budget)
            address_map_init(&pages->lives[kind], set->budget, sizeof(uint32_t), PHASE_LEAF_BITS);
    return pages;
}

/* `phase` is NULL for an interval without a label. */
static inline bool add_to_phase(struct phase_pages *phase, struct page_life life)
{
    if (!phase)
        return true;
    uint32_t *lives = address_map_get(&phase->lives[life.kind], life.number);
    if (!lives)
        return false;
    phase->counts[life.kind] += *lives != life.lives;
    *lives = life.lives;
    return true;
}

/* Intervals are often much shorter than periods, so the touches stay open if most are in use. */
bool working_set_end_interval(struct working_set *set, int32_t label)
{
    struct phase_pages *phase = NULL;
    if (label >= 0 && !(phase = pages_of_phase(set, label)))
        return false;
    for (size_t i = 0; i < set->waiting_count; i++) {
        set->waiting.items[i].page->awaits_phase = false;
        if (!add_to_phase(phase, set->waiting.items[i]))
            return false;
    }
    set->waiting_count = 0;
    uint32_t used = 0;
    for (uint32_t i = 0; i < set->touch_count; i++) {
        struct touch *touch = &set->touches.items[i];
        if (touch->phase_accesses == touch->page->accesses)
            continue;
        touch->phase_accesses = touch->page->accesses;
        used++;
        if (!add_to_phase(phase, life_of(touch)))
            return false;
    }
    if (set->touch_count > FEW_TOUCHES && used < set->touch_count / 8)
        working_set_close_touches(set);
    return true;
}

static void unmap_in_leaf(const struct address_map *map, struct address_leaf leaf, uint64_t first,
                          uint64_t last)
{
    if (!leaf.items || leaf.first_key > last || (leaf.first_key | map->key_mask) < first)
        return;
    for (uint64_t i = 0; i <= map->key_mask; i++)
        if (leaf.first_key + i - first <= last - first)
            ((struct page *)leaf.items)[i].is_unmapped = true;
}

/* Goes through the range or through the table, whichever is shorter. */
static void unmap_pages(const struct address_map *map, uint64_t first, uint64_t last)
{
    uint64_t further_leaves = (last >> map->leaf_bits) - (first >> map->leaf_bits);
    if (further_leaves >= map->leaf_count) {
        for (size_t i = 0; i < map->leaf_count; i++)
            unmap_in_leaf(map, map->leaves.items[i], first, last);
        return;
    }
    for (uint64_t i = 0; i <= further_leaves; i++) {
        uint64_t key = (first & ~map->key_mask) + (i << map->leaf_bits);
        unmap_in_leaf(map, (struct address_leaf){key, address_map_find_leaf(map, key)}, first,
                      last);
    }
}

/* A page lives on unless all of it goes. */
void working_set_unmap(struct working_set *set, uint64_t address, uint64_t bytes)
{
    unsigned __int128 start = address, end = start + bytes, top = (unsigned __int128)1 << 64;
    start = (start + set->settings->page_bytes - 1) >> set->page_bits;
    end = (end < top ? end : top) >> set->page_bits;
    if (start >= end)
        return;
    working_set_close_touches(set);
    for (int kind = 0; kind < PAGE_KINDS; kind++)
        unmap_pages(&set->process.tables[kind].pages, start, end - 1);
}
