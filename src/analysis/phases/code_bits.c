/* An instruction's bit is a fixed hash of its address, less the dropped bits. In that address the
 * page's number is replaced by its rank among the pages that have run, so that labels stay the
 * same wherever the system loads the code. */
#include "analysis/phases/code_bits.h"

enum { PAGE_BITS = 12 };

bool code_bits_grow(struct code_bits *map, const struct trace_sizes *sizes)
{
    const struct phases_settings *settings = map->context->settings;
    struct budget *budget = map->context->budget;
    return settings->interval.counts_accesses
               ? table_reserve(budget, &map->of_sites, sizes->sites)
               : table_reserve(budget, &map->of_blocks, sizes->blocks);
}

void code_bits_free(struct code_bits *map)
{
    intern_free(&map->pages);
    table_free(map->context->budget, &map->of_blocks);
    table_free(map->context->budget, &map->of_sites);
    table_free(map->context->budget, &map->bits);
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

bool code_bits_set_instruction(struct code_bits *map, uint32_t instruction, uint64_t *signature)
{
    int32_t bit = bit_of(map, instruction);
    if (bit >= 0)
        signature_set(signature, bit);
    return bit >= 0;
}

static bool list_bits(struct code_bits *map, uint32_t number)
{
    const struct trace_code *code = map->context->code;
    const struct trace_block *block = &code->blocks[number];
    size_t most = map->bit_count + block->instruction_count + BITS_AT_ONCE;
    if (most > UINT32_MAX || !table_reserve(map->context->budget, &map->bits, most))
        return false;
    uint32_t *bits = map->bits.items + map->bit_count, count = 0;
    for (uint32_t i = 0; i < block->instruction_count; i++) {
        int32_t bit = bit_of(map, code->members[block->first_member + i]);
        if (bit < 0)
            return false;
        if (count == 0 || bits[count - 1] != (uint32_t)bit)
            bits[count++] = bit;
    }
    for (; count % BITS_AT_ONCE; count++)
        bits[count] = bits[0];
    map->of_blocks.items[number] = (struct bit_list){map->bit_count, count};
    map->bit_count += count;
    return true;
}

bool code_bits_set_blocks(struct code_bits *map, const uint32_t *blocks, size_t count,
                          uint64_t *signature)
{
    for (size_t i = 0; i < count; i++) {
        const struct bit_list *list = &map->of_blocks.items[blocks[i]];
        if (!list->count && !list_bits(map, blocks[i]))
            return false;
        const uint32_t *bits = map->bits.items + list->first, *end = bits + list->count;
        for (; bits < end; bits += BITS_AT_ONCE)
#pragma GCC unroll 4
            for (unsigned b = 0; b < BITS_AT_ONCE; b++)
                signature_set(signature, bits[b]);
    }
    return true;
}

bool code_bits_set_sites(struct code_bits *map, const uint32_t *sites, size_t count,
                         uint64_t *signature)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t *known = &map->of_sites.items[sites[i]];
        if (!*known)
            *known = bit_of(map, map->context->code->sites[sites[i]].instruction) + 1;
        if (!*known)
            return false;
        signature_set(signature, *known - 1);
    }
    return true;
}
