/* Names of 31 bits for lines, so that eight tags fit in a vector. The address space is cut into
 * zones of 2^20 lines, which are numbered as they are first touched. A name is the zone's number
 * and the line's place in it. With lines of 64 bytes, that is enough for 128 GiB. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ZONE_LINE_BITS = 20, ZONE_NUMBER_BITS = 11, ZONE_SLOT_BITS = ZONE_NUMBER_BITS + 1 };
enum { ZONE_LIMIT = 1 << ZONE_NUMBER_BITS };

/* All zeros has no zones yet. Numbers start from 1, so that no name is 0. */
struct short_names {
    uint32_t count;
    uint64_t zones[ZONE_LIMIT];            /* by number: the zone plus one */
    uint16_t numbers[1 << ZONE_SLOT_BITS]; /* a hash table with open addressing */
};

/* The line's name, or 0 if there are too many zones. */
static inline uint32_t short_names_get(struct short_names *names, uint64_t line)
{
    uint64_t zone = (line >> ZONE_LINE_BITS) + 1;
    uint64_t slot = zone * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ZONE_SLOT_BITS);
    while (__builtin_expect(names->zones[names->numbers[slot]] != zone, 0)) {
        if (names->numbers[slot]) {
            slot = (slot + 1) % (1 << ZONE_SLOT_BITS);
        } else if (names->count + 1 < ZONE_LIMIT) {
            names->numbers[slot] = ++names->count;
            names->zones[names->count] = zone;
        } else {
            return 0;
        }
    }
    return (uint32_t)names->numbers[slot] << ZONE_LINE_BITS | line % (1 << ZONE_LINE_BITS);
}

static inline uint64_t short_names_line(const struct short_names *names, uint32_t name)
{
    return (names->zones[name >> ZONE_LINE_BITS] - 1) << ZONE_LINE_BITS |
           name % (1 << ZONE_LINE_BITS);
}
