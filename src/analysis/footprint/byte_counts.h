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
#include "analysis/bit_tuning.h"
#include "analysis/footprint/sheet.h"
#include "analysis/lane_span.h"

enum {
    COUNT_BASE = 127,
    /* A sheet's owner is a digit, from 1, or else a function's number plus this. */
    FIRST_FUNCTION_OWNER = 16,
    SHEET_HINT_BITS = 11,
    /* The key of a sheet is its group's number, its owner, and its page's place in the group. */
    GROUP_PAGE_BITS = 3,
    GROUP_SHIFT = 32 + GROUP_PAGE_BITS,
};

#define EACH_COUNTER UINT64_C(0x0101010101010101)
#define CARRY_BITS (EACH_COUNTER << 7)

/* A sheet that was used lately, and has its words to itself. An owner of 0 marks a free one. */
struct sheet_hint {
    uint64_t page;
    uint64_t *words;
    uint32_t owner;
    uint32_t shift; /* a counter stands for 2^shift bytes */
    struct sheet *sheet;
};

struct byte_counts {
    struct sheet_hint hints[1 << SHEET_HINT_BITS];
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

static inline struct sheet_hint *sheet_hint_for(struct byte_counts *counts, uint32_t owner,
                                                uint64_t page)
{
    uint64_t hash = (page + ((uint64_t)owner << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    return &counts->hints[hash >> (64 - SHEET_HINT_BITS)];
}

/* Counts one access if that is simple: its sheet has a hint, it covers whole counters in one word,
 * and none of them carries. Otherwise does nothing, and returns false. */
ALWAYS_INLINE bool byte_counts_add_simply(struct byte_counts *counts, uint32_t owner,
                                          uint64_t address, uint32_t size)
{
    static const uint64_t ones[] = {0,
                                    EACH_COUNTER >> 56,
                                    EACH_COUNTER >> 48,
                                    EACH_COUNTER >> 40,
                                    EACH_COUNTER >> 32,
                                    EACH_COUNTER >> 24,
                                    EACH_COUNTER >> 16,
                                    EACH_COUNTER >> 8,
                                    EACH_COUNTER};
    const struct sheet_hint *hint = sheet_hint_for(counts, owner, address >> SHEET_BITS);
    if (__builtin_expect(hint->page != address >> SHEET_BITS, 0) ||
        __builtin_expect(hint->owner != owner, 0))
        return false;
    uint32_t offset = address % SHEET_BYTES, shift = hint->shift;
    uint32_t first = offset >> shift, count = size >> shift;
    if (__builtin_expect((offset | size) & ((1u << shift) - 1), 0) ||
        __builtin_expect(first % 8 + count > 8, 0))
        return false;
    uint64_t *word = &hint->words[first / 8], sum = *word + (ones[count] << (first * 8 % 64));
    if (__builtin_expect((sum & CARRY_BITS) != 0, 0))
        return false;
    *word = sum;
    return true;
}
