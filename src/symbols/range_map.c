#include "symbols/range_map.h"

bool range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint64_t value)
{
    return start >= end || array_push(&map->ranges, (struct range){start, end, value});
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->value, b->value);
}

static bool is_flat(const struct range_map *map)
{
    for (size_t i = 1; i < map->ranges.count; i++)
        if (map->ranges.items[i].start < map->ranges.items[i - 1].end)
            return false;
    return true;
}

/* Sweeps upwards with a stack of the ranges begun so far. The stack never outgrows the part of the
 * array already read, so it lives there. */
static bool flatten(struct range *ranges, size_t count, struct range_map *flat)
{
    size_t depth = 0;
    uint64_t position = 0;
    for (size_t next = 0; next <= count; next++) {
        uint64_t limit = next < count ? ranges[next].start : UINT64_MAX;
        while (depth > 0 && position < limit) {
            const struct range *top = &ranges[depth - 1];
            uint64_t end = top->end < limit ? top->end : limit;
            if (!range_map_add(flat, position, end, top->value))
                return false;
            position = end > position ? end : position;
            depth -= top->end <= limit;
        }
        position = limit;
        if (next < count)
            ranges[depth++] = ranges[next];
    }
    return true;
}

bool range_map_finish(struct range_map *map)
{
    if (is_flat(map))
        return true;
    array_sort(&map->ranges, compare_ranges);
    struct range_map flat = {0};
    bool done = flatten(map->ranges.items, map->ranges.count, &flat);
    range_map_free(map);
    *map = flat;
    return done;
}

bool range_map_find(const struct range_map *map, uint64_t address, struct range *found)
{
    const struct range *ranges = map->ranges.items;
    size_t low = 0, high = map->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0 && address < ranges[low - 1].end) {
        *found = ranges[low - 1];
        return true;
    }
    *found = (struct range){.start = low > 0 ? ranges[low - 1].end : 0,
                            .end = low < map->ranges.count ? ranges[low].start : UINT64_MAX};
    return false;
}

void range_map_free(struct range_map *map)
{
    array_free(&map->ranges);
}
