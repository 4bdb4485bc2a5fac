/* Maps address ranges to values. Ranges may nest: the one that starts last wins, and among those
 * that start together, the one with the greatest value. All zeros is an empty map. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct range {
    uint64_t start, end, value;
};

struct range_map {
    ARRAY(struct range) ranges;
};

/* Empty ranges are ignored. False when memory runs out. */
bool range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint64_t value);
/* Sorts the ranges and cuts them so that none overlap. Needed before range_map_find(). */
bool range_map_finish(struct range_map *map);
/* Gives the range around `address`, or else returns false and gives the gap around it. */
bool range_map_find(const struct range_map *map, uint64_t address, struct range *found);
void range_map_free(struct range_map *map);
