/* An instruction's bit is a fixed hash of its address, less the dropped bits. In that address the
 * page's number is replaced by its rank among the pages that have run, so that labels stay the
 * same wherever the system loads the code. */
#include "analysis/phases/code_bits.h"

#include <string.h>

enum { PAGE_BITS = 12 };

static bool uses_masks(const struct code_bits *map)
{
    const struct phases_settings *settings = map->context->settings;
    return settings->signature_bits <= MASK_BITS && !settings->interval.counts_accesses;
}

bool code_bits_grow(struct code_bits *map, const struct trace_sizes *sizes)
{
    struct budget *budget = map->context->budget;
    size_t masks = uses_masks(map) ? sizes->blocks : 0;
    return table_reserve(budget, &map->of_instructions, sizes->instructions) &&
           table_reserve(budget, &map->masks, masks) &&
           table_reserve(budget, &map->has_mask, masks);
}

void code_bits_free(struct code_bits *map)
{
    intern_free(&map->pages);
    table_free(map->context->budget, &map->of_instructions);
    table_free(map->context->budget, &map->masks);
    table_free(map->context->budget, &map->has_mask);
}

/* One step of SplitMix64. */
static uint64_t hash(uint64_t value)
{
    value += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* -1 if memory ran out. */
static int32_t bit_of(struct code_bits *map, uint32_t instruction)
{
    const struct phases_settings *settings = map->context->settings;
    unsigned page_bits = settings->drop_bits > PAGE_BITS ? settings->drop_bits : PAGE_BITS;
    uint64_t address = map->context->code->instructions[instruction].address;
    uint64_t page = address >> page_bits, offset = address - (page << page_bits);
    int32_t rank = intern_add(&map->pages, &page, sizeof page);
    if (rank < 0)
        return -1;
    uint64_t key = ((uint64_t)rank << page_bits | offset) >> settings->drop_bits;
    return (int32_t)(hash(key) >> (64 - settings->signature_bits));
}

static inline bool set_instruction(struct code_bits *map, uint32_t instruction, uint64_t *signature)
{
    uint32_t *known = &map->of_instructions.items[instruction];
    if (!*known && !(*known = bit_of(map, instruction) + 1))
        return false;
    signature_set(signature, *known - 1);
    return true;
}

/* The instruction may be so new that the tables have no place for it. */
bool code_bits_set_instruction(struct code_bits *map, uint32_t instruction, uint64_t *signature)
{
    return table_reserve(map->context->budget, &map->of_instructions, (size_t)instruction + 1) &&
           set_instruction(map, instruction, signature);
}

static bool set_block(struct code_bits *map, uint32_t number, uint64_t *signature)
{
    const struct trace_code *code = map->context->code;
    const struct trace_block *block = &code->blocks[number];
    for (uint32_t i = 0; i < block->instruction_count; i++)
        if (!set_instruction(map, code->members[block->first_member + i], signature))
            return false;
    return true;
}

static void add_masks(const struct block_mask *masks, const uint32_t *blocks, size_t count,
                      uint64_t *signature, size_t words)
{
    typedef uint64_t pair __attribute__((vector_size(16), may_alias));
    pair sum[MASK_WORDS / 2] = {0};
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 8
        for (size_t at = 0; at < LENGTH_OF(sum); at++)
            sum[at] |= ((const pair *)masks[blocks[i]].words)[at];
    struct block_mask all;
#pragma GCC unroll 8
    for (size_t at = 0; at < LENGTH_OF(sum); at++)
        memcpy(&all.words[2 * at], &sum[at], sizeof(pair));
    for (size_t at = 0; at < words; at++)
        signature[at] |= all.words[at];
}

bool code_bits_set_blocks(struct code_bits *map, const uint32_t *blocks, size_t count,
                          uint64_t *signature)
{
    if (!uses_masks(map)) {
        for (size_t i = 0; i < count; i++)
            if (!set_block(map, blocks[i], signature))
                return false;
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        bool *has_mask = &map->has_mask.items[blocks[i]];
        if (!*has_mask &&
            !(*has_mask = set_block(map, blocks[i], map->masks.items[blocks[i]].words)))
            return false;
    }
    add_masks(map->masks.items, blocks, count, signature, signature_words(map->context->settings));
    return true;
}

bool code_bits_set_sites(struct code_bits *map, const uint32_t *sites, size_t count,
                         uint64_t *signature)
{
    const struct trace_site *all = map->context->code->sites;
    for (size_t i = 0; i < count; i++)
        if (!set_instruction(map, all[sites[i]].instruction, signature))
            return false;
    return true;
}
