/* The sparse table in which analyses keep shadow state: from any 64-bit key, such as the number of
 * a page or a line, to an item that starts as zeros. Items lie in leaves, which are arrays for an
 * aligned range of keys. They never move, and last as long as the map. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/budget.h"

struct address_slot {
    uint64_t last_key; /* of the leaf, and so never 0; 0 marks a free slot */
    char *items;
};

struct address_leaf {
    uint64_t first_key;
    void *items;
};

struct address_map {
    const struct address_slot *slots; /* open addressing, and at most half full */
    uint64_t key_mask;                /* the keys in a leaf, less one */
    size_t slot_mask, item_size;
    unsigned leaf_bits, hash_shift;

    size_t leaf_count;
    TABLE(struct address_leaf) leaves; /* in the order in which they were made */

    struct budget *budget;
    size_t slab_count, spare_bytes;
    char *spare; /* the rest of the last slab */
    TABLE(struct address_slab) slabs;
};

/* Takes no memory yet. A leaf has 2^leaf_bits items, at least two. It is aligned to 64 bytes if its
 * size is a multiple of that. */
void address_map_init(struct address_map *map, struct budget *budget, size_t item_size,
                      unsigned leaf_bits);
/* Leaves the map empty and usable. Accepts a map that is all zeros. */
void address_map_free(struct address_map *map);

/* The leaves by rising key, `leaf_count` of them. The caller frees this. NULL if malloc fails. */
struct address_leaf *address_map_sorted_leaves(const struct address_map *map);

/* The slow part of address_map_leaf(), for a key that has no leaf yet. */
void *address_map_add_leaf(struct address_map *map, uint64_t key);

static inline uint32_t address_near_factor(unsigned bits)
{
    return (UINT32_C(1) << (32 - bits)) + (UINT32_C(0x9e3779b9) >> (2 * bits - 2));
}

/* For a direct-mapped cache of 2^bits slots, up to 2^12, in front of a map. Neighbouring keys get
 * neighbouring slots, which share cache lines; a slow drift parts keys a power of two apart. */
static inline uint32_t address_slot_near(uint64_t key, unsigned bits)
{
    return (uint32_t)key * address_near_factor(bits) >> (32 - bits);
}

/* Multiplying by the golden ratio spreads a run of leaves evenly, so that the first probe nearly
 * always decides. */
static inline size_t address_map_first_slot(const struct address_map *map, uint64_t key)
{
    return ((key >> map->leaf_bits) * UINT64_C(0x9e3779b97f4a7c15)) >> map->hash_shift;
}

/* The slot that holds the key's leaf, or the free one where it belongs. */
static inline const struct address_slot *address_map_probe(const struct address_map *map,
                                                           uint64_t key)
{
    uint64_t last_key = key | map->key_mask;
    size_t at = address_map_first_slot(map, key);
    while (__builtin_expect(map->slots[at].last_key != last_key, 0) && map->slots[at].last_key)
        at = (at + 1) & map->slot_mask;
    return &map->slots[at];
}

/* The first item of the key's leaf, or NULL if there is none. The key's own item is at the index
 * `key & map->key_mask`; a hot loop does well to index the leaf itself, with constants. */
static inline void *address_map_find_leaf(const struct address_map *map, uint64_t key)
{
    return address_map_probe(map, key)->items;
}

/* Likewise, but makes the leaf if need be. NULL if memory ran out; the map stays sound. */
static inline void *address_map_leaf(struct address_map *map, uint64_t key)
{
    void *items = address_map_find_leaf(map, key);
    return __builtin_expect(items != NULL, 1) ? items : address_map_add_leaf(map, key);
}

/* The key's item, or NULL if it has no leaf. */
static inline void *address_map_find(const struct address_map *map, uint64_t key)
{
    char *items = address_map_find_leaf(map, key);
    return items ? items + (key & map->key_mask) * map->item_size : NULL;
}

/* The key's item, made if need be. NULL if memory ran out. */
static inline void *address_map_get(struct address_map *map, uint64_t key)
{
    char *items = address_map_leaf(map, key);
    return items ? items + (key & map->key_mask) * map->item_size : NULL;
}
