/* A sheet is one-byte counters for a page of 4096 bytes. It starts with eight, which take no room
 * of their own, and is refined when an access does not fit their bounds. A sparse sheet is a fine
 * one that keeps only the one word that is not zero. Equal sheets can share their counters until
 * one of them changes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/budget.h"

enum {
    SHEET_BITS = 12,
    SHEET_BYTES = 1 << SHEET_BITS,
    FINEST = SHEET_BITS - 3, /* the fineness at which each byte has a counter */
};

/* All zeros has counted nothing. Its words are aligned to 16 bytes if it is. */
struct sheet {
    union {
        uint64_t only_word; /* at fineness 0, or if sparse */
        uint64_t *words;    /* the word before these says how many sheets have them */
    };
    uint8_t fineness; /* it has 2^fineness words of eight counters */
    bool may_be_shared, is_sparse;
    uint16_t only_index; /* which word `only_word` is */
};

/* Where the words come from. All zeros, with `budget` set, is empty. */
struct sheet_pool {
    struct budget *budget;
    size_t bytes_in_use, bytes_unshared;
    uint64_t *free_lists[FINEST + 1];
    uint64_t *spare;
    size_t spare_words;
    struct sheet_slab *slabs;
};

void sheet_pool_free(struct sheet_pool *pool);

static inline bool sheet_has_words(const struct sheet *sheet)
{
    return sheet->fineness && !sheet->is_sparse;
}

/* It must not be sparse. */
static inline uint64_t *sheet_words(struct sheet *sheet)
{
    return sheet->fineness ? sheet->words : &sheet->only_word;
}

/* Gives the sheet all its words, to itself, at this fineness or more. False if memory ran out. */
bool sheet_prepare(struct sheet_pool *pool, struct sheet *sheet, unsigned fineness);

/* Remembers sheets by their contents, for one pass over them. All zeros is empty. */
struct sheet_matcher {
    struct sheet *seen[1024], *last_match;
};

/* Lets the sheet share the words of an equal one, if the matcher still knows of one. */
void sheet_share(struct sheet_pool *pool, struct sheet_matcher *matcher, struct sheet *sheet);
