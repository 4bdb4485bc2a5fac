/* How often each byte was accessed, and by which functions.
 *
 * Each function has a sheet of counters (sheet.h) for each page that it touches. So one addition
 * serves both questions: a function's unique bytes are those under its counters that are not zero,
 * and a byte's count is the sum over all sheets. A counter is as wide as the function's accesses to
 * the page allow, so an array of doubles takes an eighth of its size, and a page that is swept
 * whole takes nothing. Eight counters are raised at once, as one word.
 *
 * A counter that reaches 128 gives up 127, and so never returns to zero. That is carried as 1 into
 * a sheet that belongs to no function but to the next digit, in base 127, which carries likewise.
 * Counts thus have no limit, and only hot pages have high digits.
 *
 * Regular code leaves many equal sheets. Whenever memory has grown enough, these are made to share
 * their counters. */
#pragma once

#include "analysis/address_map.h"
#include "analysis/footprint/sheet.h"
#include "analysis/lane_span.h"

enum {
    COUNT_BASE = 127,
    /* A sheet's owner is a digit, from 1, or else a function's number plus this. */
    FIRST_FUNCTION_OWNER = 16,
    SHEET_HINT_BITS = 11,
    SHEET_HINTS = 1 << SHEET_HINT_BITS,
    MOST_OWNERS = (SHEET_BYTES - 1) * SHEET_HINTS, /* that a tag can tell apart */
    OWNER_SPREAD = 1265,                           /* odd, and the hints' golden section */
    HINT_SHIFT_MASK = 15,
    SIZE_OR_HOLES = SHAPE_SIZE | SHAPE_HOLES, /* an access with holes seems too large */
    RAISE_BATCH = 256,
    /* The key of a sheet is its group's number, its owner, and its page's place in the group. */
    GROUP_PAGE_BITS = 3,
    GROUP_SHIFT = 32 + GROUP_PAGE_BITS,
};

#define EACH_COUNTER UINT64_C(0x0101010101010101)
#define CARRY_BITS (EACH_COUNTER << 7)

/* A sheet that was used lately, and has its words to itself. */
struct sheet_hint {
    uint64_t tag;    /* 0 in a free one */
    uintptr_t sheet; /* its words, plus a shift: a counter stands for 2^shift bytes */
};

/* The owner's low bits follow from the page and the hint's place. */
#define SHEET_TAG(owner, page) ((((owner) >> SHEET_HINT_BITS) + 1) << (64 - SHEET_BITS) | (page))

struct byte_counts {
    struct sheet_hint hints[SHEET_HINTS];
    struct address_map groups; /* numbers each run of pages that has sheets, from 1 */
    uint32_t group_count;
    struct address_map sheets;
    struct sheet_pool pool;
    size_t share_at, share_step; /* in bytes of counters */
    uint64_t accesses;           /* the caller adds these up, to weigh the cost of sharing */
};

/* `counts` must be all zeros. */
void byte_counts_init(struct byte_counts *counts, struct budget *budget);
void byte_counts_free(struct byte_counts *counts);

/* These count each access `times` times, and return false if memory ran out. */

bool byte_counts_add(struct byte_counts *counts, uint32_t owner, uint64_t address, uint64_t bytes,
                     uint64_t times);
/* The span's accesses must not overlap. */
bool byte_counts_add_span(struct byte_counts *counts, uint32_t owner, struct lane_span span,
                          uint64_t times);

/* One access of the stream. `active` is its entry in `holes`, if it has one. */
static inline bool byte_counts_add_access(struct byte_counts *counts, uint32_t owner,
                                          uint64_t address, uint32_t shape, uint64_t active)
{
    if (!(shape & SHAPE_HOLES))
        return byte_counts_add(counts, owner, address, shape_size(shape), 1);
    while (active) {
        uint64_t rest = active & (active + (active & -active)), run = active ^ rest;
        if (!byte_counts_add(counts, owner, address + __builtin_ctzll(run),
                             __builtin_popcountll(run), 1))
            return false;
        active = rest;
    }
    return true;
}

/* Accesses of a stretch. */
struct access_batch {
    const uint64_t *addresses;
    const uint32_t *shapes, *sites;
    const uint32_t *owners; /* by the site */
    size_t count;           /* at most RAISE_BATCH */
};

/* Counts the accesses that are simple: they have a hint, cover whole counters in one word, and make
 * none carry. Lists the others in `left`, and returns how many those are. */
size_t byte_counts_add_simple(struct byte_counts *counts, struct access_batch batch, bool is_tuned,
                              uint32_t left[RAISE_BATCH]);

/* Fetches into the cache what the chosen accesses will need, if the tables are large. */
void byte_counts_prefetch(const struct byte_counts *counts, struct access_batch batch,
                          const uint32_t *chosen, size_t count);

/* What to add to which word, for each access of a batch. One that is not simple makes `nothing`
 * carry. */
struct raises {
    uintptr_t words[RAISE_BATCH];
    uint64_t addends[RAISE_BATCH];
    uint64_t nothing;
};

/* Returns how many of the first accesses it has planned. */
size_t byte_counts_plan_avx2(const struct byte_counts *counts, struct access_batch batch,
                             struct raises *raises);

/* For one to eight counters that lie in one word. */
static inline uint64_t ones_in_word(size_t first, size_t count)
{
    return EACH_COUNTER >> (-8 * count % 64) << (first % 8 * 8);
}

static inline struct sheet_hint *sheet_hint_for(struct byte_counts *counts, uint32_t owner,
                                                uint64_t page)
{
    uint32_t near = address_slot_near(page, SHEET_HINT_BITS);
    return &counts->hints[(near + owner * OWNER_SPREAD) % SHEET_HINTS];
}
