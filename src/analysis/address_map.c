#include "analysis/address_map.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct address_slab {
    void *memory;
    size_t bytes;
};

enum {
    FIRST_SLOT_BITS = 8,
    /* Slabs double from the least size, so that a small process takes little. The greatest is a
     * few huge pages, and bounds what is taken but not used. */
    LEAST_SLAB_BYTES = 1 << 14,
    SLAB_DOUBLINGS = 9,
};

/* An empty map probes these, which spares the look-up a test. */
static const struct address_slot no_slots[2];

void address_map_init(struct address_map *map, struct budget *budget, size_t item_size,
                      unsigned leaf_bits)
{
    assert(item_size > 0 && leaf_bits >= 1 && leaf_bits < 32);
    *map = (struct address_map){
        .slots = no_slots,
        .key_mask = (UINT64_C(1) << leaf_bits) - 1,
        .slot_mask = 1,
        .item_size = item_size,
        .leaf_bits = leaf_bits,
        .hash_shift = 63,
        .budget = budget,
    };
}

static void free_slots(struct address_map *map)
{
    if (map->slots != no_slots)
        budget_give_back(map->budget, (void *)map->slots,
                         (map->slot_mask + 1) * sizeof *map->slots);
}

void address_map_free(struct address_map *map)
{
    if (!map->slots)
        return;
    for (size_t i = 0; i < map->slab_count; i++)
        budget_give_back(map->budget, map->slabs.items[i].memory, map->slabs.items[i].bytes);
    table_free(map->budget, &map->slabs);
    table_free(map->budget, &map->leaves);
    free_slots(map);
    address_map_init(map, map->budget, map->item_size, map->leaf_bits);
}

static void enter_leaf(struct address_map *map, const struct address_leaf *leaf)
{
    *(struct address_slot *)address_map_probe(map, leaf->first_key) =
        (struct address_slot){leaf->first_key | map->key_mask, leaf->items};
}

static bool reserve_slot(struct address_map *map)
{
    if (map->slots != no_slots && map->leaf_count < (map->slot_mask + 1) / 2)
        return true;
    unsigned bits = map->slots == no_slots ? FIRST_SLOT_BITS : 64 - map->hash_shift + 1;
    struct address_slot *slots = budget_take(map->budget, sizeof *slots << bits);
    if (!slots)
        return false;
    free_slots(map);
    map->slots = slots;
    map->slot_mask = ((size_t)1 << bits) - 1;
    map->hash_shift = 64 - bits;
    for (size_t i = 0; i < map->leaf_count; i++)
        enter_leaf(map, &map->leaves.items[i]);
    return true;
}

static bool add_slab(struct address_map *map, size_t leaf_bytes)
{
    if (!table_reserve(map->budget, &map->slabs, map->slab_count + 1))
        return false;
    size_t doublings = map->slab_count < SLAB_DOUBLINGS ? map->slab_count : SLAB_DOUBLINGS;
    size_t bytes = (size_t)LEAST_SLAB_BYTES << doublings;
    if (bytes < leaf_bytes)
        bytes = leaf_bytes;
    void *memory = budget_take(map->budget, bytes);
    if (!memory)
        return false;
    map->slabs.items[map->slab_count++] = (struct address_slab){memory, bytes};
    map->spare = memory;
    map->spare_bytes = bytes;
    return true;
}

void *address_map_add_leaf(struct address_map *map, uint64_t key)
{
    size_t bytes = map->item_size << map->leaf_bits;
    if (!reserve_slot(map) || !table_reserve(map->budget, &map->leaves, map->leaf_count + 1) ||
        (map->spare_bytes < bytes && !add_slab(map, bytes)))
        return NULL;
    struct address_leaf *leaf = &map->leaves.items[map->leaf_count++];
    *leaf = (struct address_leaf){key & ~map->key_mask, map->spare};
    map->spare += bytes;
    map->spare_bytes -= bytes;
    enter_leaf(map, leaf);
    return leaf->items;
}

static int compare_leaves(const void *left, const void *right)
{
    const struct address_leaf *a = left, *b = right;
    return (a->first_key > b->first_key) - (a->first_key < b->first_key);
}

struct address_leaf *address_map_sorted_leaves(const struct address_map *map)
{
    struct address_leaf *leaves = calloc(map->leaf_count + 1, sizeof *leaves);
    if (leaves && map->leaf_count) {
        memcpy(leaves, map->leaves.items, map->leaf_count * sizeof *leaves);
        qsort(leaves, map->leaf_count, sizeof *leaves, compare_leaves);
    }
    return leaves;
}
