#include "analysis/objects/shadow.h"

#include <string.h>

enum { PAGE_BYTES = 1 << SHADOW_PAGE_BITS, AREA_BYTES = 1 << SHADOW_AREA_BITS };

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* These two return TRACE_NONE if memory ran out. */

static uint32_t number_pattern(struct shadow *shadow, const struct shadow_pattern *pattern)
{
    if (!table_reserve(shadow->budget, &shadow->patterns,
                       intern_count(&shadow->pattern_numbers) + 1))
        return TRACE_NONE;
    int32_t number = intern_add(&shadow->pattern_numbers, pattern, sizeof *pattern);
    if (number >= 0)
        shadow->patterns.items[number] = *pattern;
    return (uint32_t)number;
}

static uint32_t plain_pattern(struct shadow *shadow, uint32_t object)
{
    if (!table_reserve(shadow->budget, &shadow->plain_patterns, (size_t)object + 1))
        return TRACE_NONE;
    uint32_t *number = &shadow->plain_patterns.items[object];
    if (object != NO_OBJECT && *number == 0) {
        struct shadow_pattern pattern;
        for (int i = 0; i < SHADOW_CELL_BYTES; i++)
            pattern.objects[i] = object;
        uint32_t made = number_pattern(shadow, &pattern);
        if (made == TRACE_NONE)
            return TRACE_NONE;
        *number = made;
    }
    return *number;
}

bool shadow_start(struct shadow *shadow, struct budget *budget)
{
    shadow->budget = budget;
    shadow->cell_count = SHADOW_LEAF_CELLS;
    address_map_init(&shadow->pages, budget, sizeof(struct shadow_page),
                     SHADOW_AREA_BITS - SHADOW_PAGE_BITS);
    return table_reserve(budget, &shadow->cells, shadow->cell_count) &&
           number_pattern(shadow, &(struct shadow_pattern){0}) == 0;
}

void shadow_free(struct shadow *shadow)
{
    address_map_free(&shadow->pages);
    table_free(shadow->budget, &shadow->cells);
    table_free(shadow->budget, &shadow->patterns);
    table_free(shadow->budget, &shadow->plain_patterns);
    intern_free(&shadow->pattern_numbers);
}

static bool give_leaf(struct shadow *shadow, struct shadow_page *page)
{
    uint32_t pattern = plain_pattern(shadow, page->object), leaf = shadow->free_leaf;
    if (pattern == TRACE_NONE)
        return false;
    if (leaf) {
        shadow->free_leaf = shadow->cells.items[leaf];
    } else {
        if (shadow->cell_count > UINT32_MAX ||
            !table_reserve(shadow->budget, &shadow->cells, shadow->cell_count + SHADOW_LEAF_CELLS))
            return false;
        leaf = shadow->cell_count;
        shadow->cell_count += SHADOW_LEAF_CELLS;
    }
    uint32_t *cells = &shadow->cells.items[leaf];
    for (int i = 0; i < SHADOW_LEAF_CELLS; i++)
        cells[i] = pattern;
    *page = (struct shadow_page){.leaf = leaf};
    return true;
}

static void paint_whole_page(struct shadow *shadow, struct shadow_page *page, uint32_t object)
{
    if (page->leaf) {
        shadow->cells.items[page->leaf] = shadow->free_leaf;
        shadow->free_leaf = page->leaf;
    }
    *page = (struct shadow_page){.object = object};
}

/* What to do to a range of bytes. */
struct stroke {
    uint32_t object;
    bool spares_known;
};

static bool paint_cell(struct shadow *shadow, uint32_t *cell, unsigned first, unsigned last,
                       struct stroke stroke)
{
    uint32_t part = 1 << 9 | stroke.spares_known << 8 | first << 4 | last;
    uint32_t mixed = ((*cell * 1021 + stroke.object) * 1021 + part) * 0x9e3779b1;
    struct shadow_memo *memo = &shadow->memos[mixed >> (32 - SHADOW_MEMO_BITS)];
    if (memo->pattern != *cell || memo->object != stroke.object || memo->part != part) {
        struct shadow_pattern pattern = shadow->patterns.items[*cell];
        for (unsigned i = first; i <= last; i++)
            if (!stroke.spares_known || pattern.objects[i] == NO_OBJECT)
                pattern.objects[i] = stroke.object;
        uint32_t result = number_pattern(shadow, &pattern);
        if (result == TRACE_NONE)
            return false;
        *memo = (struct shadow_memo){*cell, stroke.object, part, result};
    }
    *cell = memo->result;
    return true;
}

/* `first` and `last` are offsets in the page. */
static bool paint_leaf(struct shadow *shadow, uint32_t *cells, unsigned first, unsigned last,
                       struct stroke stroke)
{
    enum { LAST = SHADOW_CELL_BYTES - 1 };
    uint32_t plain = plain_pattern(shadow, stroke.object);
    if (plain == TRACE_NONE)
        return false;
    for (unsigned at = first; at <= last; at = (at | LAST) + 1) {
        uint32_t *cell = &cells[at / SHADOW_CELL_BYTES];
        unsigned from = at & LAST, to = lesser(at | LAST, last) & LAST;
        if (from == 0 && to == LAST && (!stroke.spares_known || *cell == 0))
            *cell = plain;
        else if (!paint_cell(shadow, cell, from, to, stroke))
            return false;
    }
    return true;
}

static bool paint_page(struct shadow *shadow, struct shadow_page *page, unsigned first,
                       unsigned last, struct stroke stroke)
{
    if (!page->leaf && page->object == stroke.object)
        return true;
    if (last - first == PAGE_BYTES - 1 && !(stroke.spares_known && page->leaf)) {
        paint_whole_page(shadow, page, stroke.object);
        return true;
    }
    return (page->leaf || give_leaf(shadow, page)) &&
           paint_leaf(shadow, &shadow->cells.items[page->leaf], first, last, stroke);
}

/* Paints the part of the range that is in the area which starts at `start`. */
static bool paint_area(struct shadow *shadow, struct shadow_page *area, uint64_t start,
                       uint64_t first, uint64_t last, uint32_t object)
{
    uint64_t end = lesser(last - start, AREA_BYTES - 1);
    for (uint64_t at = greater(first, start) - start; at <= end; at = (at | (PAGE_BYTES - 1)) + 1)
        if (!paint_page(shadow, &area[at / PAGE_BYTES], at % PAGE_BYTES,
                        lesser(at | (PAGE_BYTES - 1), end) % PAGE_BYTES,
                        (struct stroke){.object = object}))
            return false;
    return true;
}

bool shadow_paint(struct shadow *shadow, uint64_t first, uint64_t last, uint32_t object)
{
    for (uint64_t number = first / AREA_BYTES; number <= last / AREA_BYTES; number++) {
        uint64_t key = number * SHADOW_AREA_PAGES;
        struct shadow_page *area = object == NO_OBJECT ? address_map_find_leaf(&shadow->pages, key)
                                                       : address_map_leaf(&shadow->pages, key);
        if (area ? !paint_area(shadow, area, number * AREA_BYTES, first, last, object)
                 : object != NO_OBJECT)
            return false;
    }
    return true;
}

bool shadow_forget(struct shadow *shadow, uint64_t first, uint64_t last)
{
    if ((last - first) / AREA_BYTES <= shadow->pages.leaf_count)
        return shadow_paint(shadow, first, last, NO_OBJECT);
    for (size_t i = 0; i < shadow->pages.leaf_count; i++) {
        const struct address_leaf *area = &shadow->pages.leaves.items[i];
        uint64_t start = area->first_key * PAGE_BYTES;
        if (start <= last && first <= start + (AREA_BYTES - 1) &&
            !paint_area(shadow, area->items, start, first, last, NO_OBJECT))
            return false;
    }
    return true;
}

static bool is_unknown(const struct shadow_page *page)
{
    return !page->leaf && page->object == NO_OBJECT;
}

bool shadow_fill(struct shadow *shadow, uint64_t address, uint64_t first, uint64_t last,
                 uint32_t object)
{
    struct shadow_page *area = address_map_leaf(&shadow->pages, address / PAGE_BYTES);
    if (!area)
        return false;
    uint64_t start = address - address % AREA_BYTES;
    unsigned low = greater(first, start) - start, high = lesser(last - start, AREA_BYTES - 1);
    unsigned page = (address - start) / PAGE_BYTES, offset = page * PAGE_BYTES;
    for (unsigned i = page + 1; (i + 1) * PAGE_BYTES - 1 <= high && is_unknown(&area[i]); i++)
        area[i].object = object;
    for (unsigned i = page; i-- > 0 && i * PAGE_BYTES >= low && is_unknown(&area[i]);)
        area[i].object = object;
    return paint_page(shadow, &area[page], greater(low, offset) - offset,
                      lesser(high - offset, PAGE_BYTES - 1), (struct stroke){object, true});
}

static bool cell_is_all(const struct shadow *shadow, uint32_t cell, unsigned first, unsigned last,
                        uint32_t object)
{
    if (object < shadow->plain_patterns.capacity && cell &&
        cell == shadow->plain_patterns.items[object])
        return true;
    for (unsigned i = first; i <= last; i++)
        if (shadow->patterns.items[cell].objects[i] != object)
            return false;
    return true;
}

static bool leaf_is_all(const struct shadow *shadow, const uint32_t *cells, unsigned first,
                        unsigned last, uint32_t object)
{
    enum { LAST = SHADOW_CELL_BYTES - 1 };
    unsigned low = first / SHADOW_CELL_BYTES, high = last / SHADOW_CELL_BYTES;
    if (low == high)
        return cell_is_all(shadow, cells[low], first & LAST, last & LAST, object);
    const uint32_t *middle = &cells[low + 1];
    unsigned middle_count = high - low - 1;
    return cell_is_all(shadow, cells[low], first & LAST, LAST, object) &&
           cell_is_all(shadow, cells[high], 0, last & LAST, object) &&
           (middle_count == 0 ||
            (cell_is_all(shadow, *middle, 0, LAST, object) &&
             memcmp(middle, middle + 1, (middle_count - 1) * sizeof *middle) == 0));
}

/* `first` and `last` are offsets in the area. */
static bool area_is_all(const struct shadow *shadow, const struct shadow_page *area, unsigned first,
                        unsigned last, uint32_t object)
{
    for (unsigned i = first / PAGE_BYTES; i <= last / PAGE_BYTES; i++) {
        if (area[i].object == object)
            continue;
        unsigned offset = i * PAGE_BYTES;
        if (!area[i].leaf || !leaf_is_all(shadow, &shadow->cells.items[area[i].leaf],
                                          greater(first, offset) - offset,
                                          lesser(last - offset, PAGE_BYTES - 1), object))
            return false;
    }
    return true;
}

bool shadow_is_all(const struct shadow *shadow, uint64_t first, uint64_t last, uint32_t object)
{
    for (uint64_t number = first / AREA_BYTES; number <= last / AREA_BYTES; number++) {
        uint64_t start = number * AREA_BYTES;
        const struct shadow_page *area = address_map_find_leaf(&shadow->pages, start / PAGE_BYTES);
        if (!area || !area_is_all(shadow, area, greater(first, start) - start,
                                  lesser(last - start, AREA_BYTES - 1), object))
            return false;
    }
    return true;
}
