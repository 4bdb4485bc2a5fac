/* One set-associative LRU cache, which takes a batch of touches at a time.
 *
 * A set is an array of tags, the most recent first. A tag is a line's name, doubled, plus one if
 * the line is dirty; 0 is an empty way. Portable code names a line by its number plus one, in 64
 * bits. Vector code uses the short names of short_names.h, in 32 bits. */
#pragma once

#include "analysis/cache/settings.h"
#include "analysis/cache/short_names.h"

/* How many touches ahead a set is prefetched. */
enum { CACHE_LOOKAHEAD = 16 };
enum { CACHE_VECTOR_WAYS = 8, CACHE_MOST_VECTOR_WAYS = 32 };

struct cache_level {
    void *tags;
    size_t bytes;
    uint32_t sets, ways;
    uint64_t reciprocal; /* of the sets; 0 if they are a power of two */
    bool is_short;
};

/* False if memory ran out. */
bool cache_level_create(struct cache_level *level, const struct cache_geometry *geometry,
                        bool is_short, struct budget *budget);
/* Accepts all zeros, and leaves that. */
void cache_level_free(struct cache_level *level, struct budget *budget);
/* Changes from short names to full ones. False if memory ran out. */
bool cache_level_widen(struct cache_level *level, const struct short_names *names,
                       struct budget *budget);

/* These simulate the touches, and keep those that concern the next level: misses, and stores that
 * did not find their line dirty. `keys` are the candidates'. */
void cache_level_take(const struct cache_level *level, struct cache_touches *touches,
                      const uint64_t *keys);
/* For a level with short names. It needs the processor that cache_vector_sieve() needs. */
void cache_level_take_short(const struct cache_level *level, struct cache_touches *touches,
                            const struct short_names *names);

/* Short tags are padded to whole vectors. */
static inline size_t cache_short_stride(uint32_t ways)
{
    return (ways + CACHE_VECTOR_WAYS - 1) & -(size_t)CACHE_VECTOR_WAYS;
}

static inline size_t cache_set_of(const struct cache_level *level, uint64_t line)
{
    if (!level->reciprocal)
        return line & (level->sets - 1);
    /* The quotient is right, or one too small. */
    uint64_t rest =
        line - (uint64_t)((unsigned __int128)line * level->reciprocal >> 64) * level->sets;
    return rest < level->sets ? rest : rest - level->sets;
}
