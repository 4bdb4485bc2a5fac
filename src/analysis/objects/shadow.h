/* From a byte's address to its object, in three loads and without a branch. A page either has one
 * object, or a leaf with a cell for every 16 bytes. A cell is the number of a pattern, which lists
 * the objects of 16 bytes; equal patterns are kept once. Bytes start with NO_OBJECT, "not known".
 */
#pragma once

#include "analysis/address_map.h"
#include "analysis/objects/catalog.h"

enum { SHADOW_CELL_BITS = 4, SHADOW_PAGE_BITS = 12, SHADOW_AREA_BITS = 21 };
enum {
    SHADOW_CELL_BYTES = 1 << SHADOW_CELL_BITS,
    SHADOW_LEAF_CELLS = 1 << (SHADOW_PAGE_BITS - SHADOW_CELL_BITS),
    SHADOW_AREA_PAGES = 1 << (SHADOW_AREA_BITS - SHADOW_PAGE_BITS),
    SHADOW_MEMO_BITS = 8,
};

/* One of the two is 0. The first leaf and the first pattern are all zeros too. */
struct shadow_page {
    uint32_t leaf; /* where it starts in `cells` */
    uint32_t object;
};

struct shadow_pattern {
    uint32_t objects[SHADOW_CELL_BYTES];
};

struct shadow {
    struct address_map pages;
    TABLE(uint32_t) cells;
    TABLE(struct shadow_pattern) patterns;

    struct budget *budget;
    size_t cell_count;
    uint32_t free_leaf; /* its first cell names the next */
    struct intern pattern_numbers;
    TABLE(uint32_t) plain_patterns; /* by object: the one that has nothing else, or 0 */
    struct shadow_memo {
        uint32_t pattern, object, part, result;
    } memos[1 << SHADOW_MEMO_BITS];
};

/* Those that return a bool, but for shadow_is_all(), return false if memory ran out. A range is
 * given by its first and last byte. */

bool shadow_start(struct shadow *shadow, struct budget *budget);
/* Accepts all zeros. */
void shadow_free(struct shadow *shadow);

/* For small ranges. */
bool shadow_paint(struct shadow *shadow, uint64_t first, uint64_t last, uint32_t object);
/* Makes a range of any size unknown. */
bool shadow_forget(struct shadow *shadow, uint64_t first, uint64_t last);
/* Gives the object to the byte at `address`, and to some of the range's other unknown bytes. */
bool shadow_fill(struct shadow *shadow, uint64_t address, uint64_t first, uint64_t last,
                 uint32_t object);

bool shadow_is_all(const struct shadow *shadow, uint64_t first, uint64_t last, uint32_t object);

/* What a look-up needs, for a hot loop to keep in registers. It lasts until the shadow changes. */
struct shadow_view {
    struct address_map pages;
    const uint32_t *cells;
    const struct shadow_pattern *patterns;
};

static inline struct shadow_view shadow_view_of(const struct shadow *shadow)
{
    struct address_map pages = {.slots = shadow->pages.slots,
                                .slot_mask = shadow->pages.slot_mask,
                                .hash_shift = shadow->pages.hash_shift,
                                .key_mask = SHADOW_AREA_PAGES - 1,
                                .leaf_bits = SHADOW_AREA_BITS - SHADOW_PAGE_BITS};
    return (struct shadow_view){pages, shadow->cells.items, shadow->patterns.items};
}

static inline uint32_t shadow_view_at(const struct shadow_view *view, uint64_t address)
{
    const struct shadow_page *area =
        address_map_find_leaf(&view->pages, address >> SHADOW_PAGE_BITS);
    if (__builtin_expect(!area, 0))
        return NO_OBJECT;
    struct shadow_page page = area[(address >> SHADOW_PAGE_BITS) % SHADOW_AREA_PAGES];
    uint32_t cell = view->cells[page.leaf + (address >> SHADOW_CELL_BITS) % SHADOW_LEAF_CELLS];
    return page.object | view->patterns[cell].objects[address % SHADOW_CELL_BYTES];
}

static inline uint32_t shadow_at(const struct shadow *shadow, uint64_t address)
{
    struct shadow_view view = shadow_view_of(shadow);
    return shadow_view_at(&view, address);
}
