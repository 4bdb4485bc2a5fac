/* Accesses, bytes and misses for each pair of an access site and an object. */
#pragma once

#include "analysis/cache/misses.h"
#include "analysis/objects/layout.h"

struct traffic_pair {
    uint64_t key; /* 0 in a free slot */
    uint64_t accesses, bytes, last_time;
};

struct traffic_misses {
    uint64_t by_depth[CACHE_MOST_LEVELS]; /* those that missed just one level, just two... */
};

/* Where a site's accesses have been going. */
struct site_memo {
    uint64_t first, bytes; /* an extent; empty if there is none */
    struct traffic_pair *pair;
    uint32_t object;  /* the pair's; NO_OBJECT if there is no pair, and then there is no credit */
    int16_t credit;   /* for look-ups, before the next try at an extent */
    uint16_t classes; /* a bit for each list of `remembering` that has the site */
};

/* Set `layout`; the rest starts as zeros. */
struct traffic {
    struct layout *layout;
    struct traffic_pair *pairs;    /* a hash table */
    struct traffic_misses *misses; /* by slot; apart, since most accesses need none */
    size_t count, capacity;
    unsigned hash_shift;
    TABLE(struct site_memo) memos; /* by site */
    struct {
        TABLE(uint32_t) sites;
        size_t count;
    } remembering[EXTENT_CLASSES];
};

static inline uint32_t traffic_site(const struct traffic_pair *pair)
{
    return ~(uint32_t)pair->key;
}

static inline uint32_t traffic_object(const struct traffic_pair *pair)
{
    return pair->key >> 32;
}

/* How far a stretch has been counted. It starts as zeros. */
struct traffic_progress {
    uint32_t access, hole;
    size_t miss;
};

/* These return false if memory ran out. */
bool traffic_start(struct traffic *traffic);
bool traffic_grow(struct traffic *traffic, uint32_t site_count);
/* Goes on up to the offset `time`, or with UINT32_MAX to the end. */
bool traffic_take_stretch(struct traffic *traffic, const struct trace_stretch *stretch,
                          const struct cache_misses *misses, struct traffic_progress *done,
                          uint32_t time);
bool traffic_take_loop(struct traffic *traffic, const struct trace_loop *loop,
                       struct cache_misses misses);

void traffic_free(struct traffic *traffic);
