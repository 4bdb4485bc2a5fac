/* One set-associative LRU cache, which takes a batch of touches at a time.
 *
 * A set is an array of tags, the most recent first. A tag is a line's name, doubled, plus one if
 * the line is dirty; 0 is an empty way. Portable code names a line by its number plus one, in 64
 * bits. Vector code uses the short names of short_names.h, in 32 bits. */
#pragma once

#include "analysis/cache/settings.h"
#include "analysis/cache/short_names.h"

/* A touch of one line, on its way down the hierarchy. */
struct cache_touch {
    uint64_t key;    /* the line's address, plus TOUCH_WRITES for a store */
    uint32_t tag;    /* the short name, doubled; plus TOUCH_WRITES until a level has it dirty */
    uint32_t origin; /* the flags below, and where it comes from */
};

enum { TOUCH_WRITES = 1 };
enum {
    TOUCH_FOUND = 1,    /* it hit further up, and only goes on to make copies dirty */
    TOUCH_BYPASSES = 2, /* a non-temporal store, which removes the line. It is also TOUCH_FOUND. */
    TOUCH_REMOTE = 4,   /* another thread touched the line last */
    TOUCH_SLOT_SHIFT = 4,       /* the access's index in its stretch, or its lane */
    TOUCH_ITERATION_SHIFT = 16, /* past the first level: its place among the batch's misses */
};

static inline uint32_t cache_touch_slot(const struct cache_touch *touch)
{
    return (uint16_t)touch->origin >> TOUCH_SLOT_SHIFT;
}

/* A batch can be read this far past its end. */
enum { CACHE_LOOKAHEAD = 16 };
enum { CACHE_VECTOR_WAYS = 8, CACHE_MOST_VECTOR_WAYS = 32 };

struct cache_level {
    void *tags;
    size_t bytes;
    uint32_t sets, ways;
    uint64_t reciprocal; /* of the sets; 0 if they are a power of two */
    unsigned line_bits;
    bool is_short;
};

/* False if memory ran out. */
bool cache_level_create(struct cache_level *level, const struct cache_geometry *geometry,
                        unsigned line_bits, bool is_short, struct budget *budget);
/* Accepts all zeros, and leaves that. */
void cache_level_free(struct cache_level *level, struct budget *budget);
/* Changes from short names to full ones. False if memory ran out. */
bool cache_level_widen(struct cache_level *level, const struct short_names *names,
                       struct budget *budget);

/* Simulates the touches, and keeps those that concern the next level: misses, those that made a
 * line dirty or pass through to do so, and non-temporal stores. Returns how many. */
size_t cache_level_take(const struct cache_level *level, struct cache_touch *touches, size_t count);

/* The same for a level with short names, which needs cache_has_vectors(). */
size_t cache_level_take_short(const struct cache_level *level, struct cache_touch *touches,
                              size_t count);
bool cache_has_vectors(void);

/* Short tags are padded to whole vectors. */
static inline size_t cache_short_stride(uint32_t ways)
{
    return (ways + CACHE_VECTOR_WAYS - 1) & -(size_t)CACHE_VECTOR_WAYS;
}

static inline size_t cache_set_of(const struct cache_level *level, uint64_t key)
{
    uint64_t line = key >> level->line_bits;
    if (!level->reciprocal)
        return line & (level->sets - 1);
    /* The quotient is right, or one too small. */
    uint64_t rest =
        line - (uint64_t)((unsigned __int128)line * level->reciprocal >> 64) * level->sets;
    return rest < level->sets ? rest : rest - level->sets;
}
