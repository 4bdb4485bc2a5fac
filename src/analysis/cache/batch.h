/* Touches of lines on their way through the model, a batch at a time.
 *
 * Each pass over a batch is a small loop of its own. Above all, a loop that reads a table which it
 * also writes must not store to an address that depends on what it read: the processor then takes
 * one item at a time. So lists are compacted in separate passes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A batch is run once it has CACHE_BATCH touches. Its arrays can be read and written a little past
 * CACHE_BATCH_ROOM. */
enum { CACHE_BATCH = 512, CACHE_BATCH_ROOM = 2 * CACHE_BATCH, CACHE_BATCH_SLACK = 64 };

/* A touch's key is its line's number, doubled, plus TOUCH_WRITES for a store. */
enum { TOUCH_WRITES = 1 };
/* A non-temporal store's also has this bit. Without TOUCH_WRITES, it is no key. */
#define KEY_BYPASSES (UINT64_C(1) << 63)

static inline uint64_t cache_key_line(uint64_t key)
{
    return (key & ~KEY_BYPASSES) >> 1;
}

/* A touch's origin has these flags, and tells which access it is from. */
enum {
    TOUCH_FOUND = 1,    /* it hit further up, and only goes on to make copies dirty */
    TOUCH_BYPASSES = 2, /* a non-temporal store, which removes the line */
    TOUCH_FETCHES_NOTHING = TOUCH_FOUND | TOUCH_BYPASSES,
    TOUCH_REMOTE = 4,           /* another thread touched the line last */
    TOUCH_SLOT_SHIFT = 4,       /* the access's index in its stretch, or its lane */
    TOUCH_ITERATION_SHIFT = 16, /* past the first level: its place among the batch's misses */
};

static inline uint32_t cache_origin_slot(uint32_t origin)
{
    return (uint16_t)origin >> TOUCH_SLOT_SHIFT;
}

/* All touches, before the sieve. */
struct cache_candidates {
    _Alignas(64) uint64_t keys[CACHE_BATCH_ROOM + CACHE_BATCH_SLACK];
    uint32_t origins[CACHE_BATCH_ROOM + CACHE_BATCH_SLACK];
    size_t count;
};

/* Those that have passed it, and concern the level at hand. */
struct cache_touches {
    /* The line's short name, or without those the candidate's index; doubled; plus TOUCH_WRITES
     * until a level has the line dirty. */
    _Alignas(64) uint32_t tags[CACHE_BATCH_ROOM + CACHE_BATCH_SLACK];
    uint32_t origins[CACHE_BATCH_ROOM + CACHE_BATCH_SLACK];
    size_t count;
};
