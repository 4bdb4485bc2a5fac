#include "analysis/reuse/stamps.h"

enum { FREE_LEAVES = 4096, LINES_THAT_EARN_A_LEAF = STAMP_LEAF / 4 };

void reuse_stamps_init(struct stamps *stamps, struct budget *budget)
{
    address_map_init(&stamps->map, budget, sizeof(uint32_t), STAMP_LEAF_BITS);
    stamps->recent_numbers[0] = 1; /* like the zeros in other places, no leaf that belongs there */
}

void reuse_stamps_free(struct stamps *stamps)
{
    reuse_strays_free(&stamps->strays, stamps->map.budget);
    address_map_free(&stamps->map);
}

void reuse_stamps_foresee(struct stamps *stamps, const uint64_t *lines, size_t count)
{
    const bool is_scattered = stamps->surprises > count / 8;
    stamps->surprises = 0;
    for (size_t i = 0; is_scattered && i < count; i++) {
        const uint32_t *leaf = address_map_find_leaf(&stamps->map, lines[i]);
        if (leaf)
            __builtin_prefetch(&leaf[lines[i] % STAMP_LEAF]);
        if (stamps->strays.count)
            reuse_strays_prefetch(&stamps->strays, lines[i]);
    }
}

static uint32_t *leaf_of(struct stamps *stamps, uint64_t line)
{
    const uint64_t number = line >> STAMP_LEAF_BITS, recent = stamps_recent_place(number);
    stamps->surprises += stamps->recent_numbers[recent] != number;
    uint32_t *leaf = address_map_find_leaf(&stamps->map, line);
    if (!leaf &&
        stamps->map.leaf_count < FREE_LEAVES + stamps->lines_in_leaves / LINES_THAT_EARN_A_LEAF)
        leaf = address_map_add_leaf(&stamps->map, line);
    if (leaf) {
        stamps->recent_numbers[recent] = number;
        stamps->recent_origins[recent] = (uintptr_t)leaf - number * STAMP_LEAF * sizeof *leaf;
    }
    return leaf;
}

uint32_t reuse_stamps_swap_slowly(struct stamps *stamps, uint64_t line, uint32_t stamp)
{
    struct budget *budget = stamps->map.budget;
    uint32_t *leaf = leaf_of(stamps, line), previous = 0;
    if (!leaf) {
        stamps->has_failed |= !reuse_strays_swap(&stamps->strays, budget, line, stamp, &previous);
        return previous;
    }
    previous = leaf[line % STAMP_LEAF];
    leaf[line % STAMP_LEAF] = stamp;
    if (previous)
        return previous;
    stamps->lines_in_leaves++;
    return stamps->strays.count ? reuse_strays_remove(&stamps->strays, budget, line) : 0;
}
