/* Names of 31 bits for lines, so that eight tags fit in a vector. The address space is cut into
 * zones of 2^20 lines, which are numbered as they are first touched. A name is the zone's number
 * and the line's place in it. With lines of 64 bytes, that is enough for 128 GiB. */
#pragma once

#include <stdbool.h>

#include "analysis/cache/batch.h"

enum { ZONE_LINE_BITS = 20, ZONE_LIMIT = 1 << 11, ZONE_SLOT_BITS = 12, RECENT_ZONES = 256 };

/* All zeros has no zones yet. Numbers start from 1, so that no name is 0. */
struct short_names {
    /* Zones that were met lately, by their low bits, and what makes their keys into tags. */
    uint64_t recent_zones[RECENT_ZONES]; /* plus one */
    uint32_t recent_offsets[RECENT_ZONES];

    uint32_t count;
    uint64_t zones[ZONE_LIMIT];            /* by number */
    uint16_t numbers[1 << ZONE_SLOT_BITS]; /* a hash table with open addressing */
};

/* Makes the zone a recent one. False if there are too many. */
bool short_names_recall(struct short_names *names, uint64_t zone);

/* False if there are too many zones. */
static inline bool short_names_tag(struct short_names *names, uint64_t key, uint32_t *tag)
{
    uint64_t zone = cache_key_line(key) >> ZONE_LINE_BITS;
    if (__builtin_expect(names->recent_zones[zone % RECENT_ZONES] != zone + 1, 0) &&
        !short_names_recall(names, zone))
        return false;
    *tag = (uint32_t)key + names->recent_offsets[zone % RECENT_ZONES];
    return true;
}

/* The line that a tag stands for. */
static inline uint64_t short_names_line(const struct short_names *names, uint32_t tag)
{
    uint32_t name = tag >> 1;
    return names->zones[name >> ZONE_LINE_BITS] << ZONE_LINE_BITS | name % (1 << ZONE_LINE_BITS);
}
