#include "analysis/footprint/sheet.h"

#include <string.h>

#include "base/array.h"

struct sheet_slab {
    struct sheet_slab *previous;
    size_t bytes;
    uint64_t words[];
};

enum { LEAST_SLAB_BYTES = 1 << 15, MOST_SLAB_BYTES = 1 << 23 };

static size_t bytes_at(unsigned fineness)
{
    return sizeof(uint64_t) << fineness;
}

void sheet_pool_free(struct sheet_pool *pool)
{
    while (pool->slabs) {
        struct sheet_slab *slab = pool->slabs;
        pool->slabs = slab->previous;
        budget_give_back(pool->budget, slab, slab->bytes);
    }
}

static bool add_slab(struct sheet_pool *pool)
{
    size_t bytes = pool->slabs ? 2 * pool->slabs->bytes : LEAST_SLAB_BYTES;
    if (bytes > MOST_SLAB_BYTES)
        bytes = MOST_SLAB_BYTES;
    struct sheet_slab *slab = budget_take(pool->budget, bytes);
    if (!slab)
        return false;
    slab->previous = pool->slabs;
    slab->bytes = bytes;
    pool->slabs = slab;
    pool->spare = slab->words;
    pool->spare_words = (bytes - sizeof *slab) / sizeof *slab->words;
    return true;
}

/* Their contents are undefined. Free words link to the next in their first. */
static uint64_t *take_words(struct sheet_pool *pool, unsigned fineness)
{
    uint64_t *words = pool->free_lists[fineness];
    if (words) {
        pool->free_lists[fineness] = (uint64_t *)(uintptr_t)words[0];
    } else {
        size_t needed = ((size_t)1 << fineness) + 2; /* which keeps them aligned */
        if (pool->spare_words < needed && !add_slab(pool))
            return NULL;
        words = pool->spare + 2;
        pool->spare += needed;
        pool->spare_words -= needed;
    }
    words[-1] = 1;
    pool->bytes_in_use += bytes_at(fineness);
    return words;
}

static void drop_words(struct sheet_pool *pool, const struct sheet *sheet)
{
    if (!sheet_has_words(sheet) || --sheet->words[-1])
        return;
    sheet->words[0] = (uintptr_t)pool->free_lists[sheet->fineness];
    pool->free_lists[sheet->fineness] = sheet->words;
    pool->bytes_in_use -= bytes_at(sheet->fineness);
}

static void spread(uint64_t *words, unsigned fineness, const struct sheet *sheet)
{
    unsigned doublings = fineness - sheet->fineness;
    bool has_words = sheet_has_words(sheet);
    if (has_words && doublings == 0) {
        memcpy(words, sheet->words, bytes_at(fineness));
        return;
    }
    memset(words, 0, bytes_at(fineness));
    const uint8_t *from = (const uint8_t *)(has_words ? sheet->words : &sheet->only_word);
    uint8_t *to = (uint8_t *)&words[(size_t)sheet->only_index << doublings];
    for (size_t i = 0; i < bytes_at(has_words ? sheet->fineness : 0); i++)
        if (from[i])
            memset(to + (i << doublings), from[i], (size_t)1 << doublings);
}

bool sheet_prepare(struct sheet_pool *pool, struct sheet *sheet, unsigned fineness)
{
    bool is_shared = sheet->may_be_shared && sheet->words[-1] > 1;
    if (fineness < sheet->fineness)
        fineness = sheet->fineness;
    if (is_shared || sheet->is_sparse || fineness > sheet->fineness) {
        uint64_t *words = take_words(pool, fineness);
        if (!words)
            return false;
        spread(words, fineness, sheet);
        drop_words(pool, sheet);
        *sheet = (struct sheet){.words = words, .fineness = fineness};
        pool->bytes_unshared += is_shared ? bytes_at(fineness) : 0;
    }
    sheet->may_be_shared = false;
    return true;
}

/* Running sums of running sums tell positions apart, and need no multiplication for each word. */
static size_t hash_of(const struct sheet *sheet)
{
    uint64_t sum = 0, sum_of_sums = sheet->fineness;
    for (size_t i = 0; i < (size_t)1 << sheet->fineness; i++)
        sum_of_sums += sum += sheet->words[i];
    uint64_t mixed = (sum + (sum >> 29)) * UINT64_C(0x9e3779b97f4a7c15) + sum_of_sums;
    return (mixed ^ mixed >> 31) * UINT64_C(0xbf58476d1ce4e5b9) >> 40;
}

static bool are_equal(const struct sheet *known, const struct sheet *sheet)
{
    return known && known->fineness == sheet->fineness &&
           memcmp(known->words, sheet->words, bytes_at(sheet->fineness)) == 0;
}

void sheet_share(struct sheet_pool *pool, struct sheet_matcher *matcher, struct sheet *sheet)
{
    if (!sheet_has_words(sheet) || sheet->words[-1] > 1)
        return;
    if (!are_equal(matcher->last_match, sheet)) {
        struct sheet **seen = &matcher->seen[hash_of(sheet) % LENGTH_OF(matcher->seen)];
        if (!are_equal(*seen, sheet)) {
            *seen = sheet;
            return;
        }
        matcher->last_match = *seen;
    }
    drop_words(pool, sheet);
    matcher->last_match->may_be_shared = true;
    matcher->last_match->words[-1]++;
    *sheet = *matcher->last_match;
}
