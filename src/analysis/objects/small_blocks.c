/* A hash table with linear probing, at most half full. */
#include "analysis/objects/small_blocks.h"

enum { FIRST_CAPACITY = 256 };

/* Blocks that are allocated in a row share a cache line of the table. */
static size_t home_of(const struct small_blocks *blocks, uint64_t address)
{
    uint64_t mixed = (address >> 7) * 0x9e3779b97f4a7c15;
    return ((mixed >> __builtin_clzll(blocks->capacity - 1)) ^ (address >> 5 & 3));
}

static struct small_block *slot_of(const struct small_blocks *blocks, uint64_t address)
{
    size_t slot = home_of(blocks, address);
    while (blocks->slots[slot].object && blocks->slots[slot].address != address)
        slot = (slot + 1) & (blocks->capacity - 1);
    return &blocks->slots[slot];
}

static bool grow(struct small_blocks *blocks)
{
    struct small_blocks grown = *blocks;
    grown.capacity = blocks->capacity ? 2 * blocks->capacity : FIRST_CAPACITY;
    grown.slots = budget_take(blocks->budget, grown.capacity * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < blocks->capacity; i++)
        if (blocks->slots[i].object)
            *slot_of(&grown, blocks->slots[i].address) = blocks->slots[i];
    small_blocks_free(blocks);
    *blocks = grown;
    return true;
}

struct small_block *small_blocks_find(const struct small_blocks *blocks, uint64_t address)
{
    struct small_block *block = blocks->count ? slot_of(blocks, address) : NULL;
    return block && block->object ? block : NULL;
}

struct small_block *small_blocks_place(struct small_blocks *blocks, uint64_t address)
{
    if (2 * blocks->count >= blocks->capacity && !grow(blocks))
        return NULL;
    struct small_block *block = slot_of(blocks, address);
    blocks->count += !block->object;
    return block;
}

void small_blocks_remove(struct small_blocks *blocks, struct small_block *block)
{
    size_t mask = blocks->capacity - 1, hole = block - blocks->slots;
    for (size_t i = (hole + 1) & mask; blocks->slots[i].object; i = (i + 1) & mask) {
        if (((i - home_of(blocks, blocks->slots[i].address)) & mask) >= ((i - hole) & mask)) {
            blocks->slots[hole] = blocks->slots[i];
            hole = i;
        }
    }
    blocks->slots[hole].object = 0;
    blocks->count--;
}

void small_blocks_free(struct small_blocks *blocks)
{
    budget_give_back(blocks->budget, blocks->slots, blocks->capacity * sizeof *blocks->slots);
}
