#include "symbols/unit.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "isa/ir_code.h"

static const size_t item_bytes[IR_UNIT_TABLE_COUNT] = {
    [IR_UNIT_TEXT] = 1,
    [IR_UNIT_CODE] = 1,
    [IR_UNIT_OPTIONS] = sizeof(uint32_t),
    [IR_UNIT_FUNCTIONS] = sizeof(struct ir_unit_function),
    [IR_UNIT_LOCATIONS] = sizeof(struct ir_unit_location),
    [IR_UNIT_INSTRUCTION_LOCATIONS] = sizeof(uint32_t),
    [IR_UNIT_BLOCKS] = sizeof(struct ir_unit_block),
    [IR_UNIT_EDGES] = sizeof(struct ir_unit_edge),
    [IR_UNIT_SUMS] = sizeof(struct ir_unit_sum),
    [IR_UNIT_SITES] = sizeof(struct ir_unit_site),
    [IR_UNIT_OBJECTS] = sizeof(struct ir_unit_object),
    [IR_UNIT_ALIASES] = sizeof(struct ir_unit_alias),
};

static bool has(const struct unit *unit, enum ir_unit_table table, uint32_t index)
{
    return index < unit_count(unit, table);
}

static bool has_or_none(const struct unit *unit, enum ir_unit_table table, uint32_t index)
{
    return index == IR_UNIT_NONE || has(unit, table, index);
}

static bool has_all(const struct unit *unit, enum ir_unit_table table, uint32_t first,
                    uint32_t count)
{
    return (uint64_t)first + count <= unit_count(unit, table);
}

static bool has_texts(const struct unit *unit, uint32_t first, uint32_t second)
{
    return has(unit, IR_UNIT_TEXT, first) && has(unit, IR_UNIT_TEXT, second);
}

static bool is_header_sound(const struct unit *unit)
{
    const struct ir_unit *header = unit->description;
    for (size_t i = 0; i < IR_UNIT_TABLE_COUNT; i++)
        if (header->tables[i].offset % sizeof(uint64_t) ||
            header->tables[i].offset + header->tables[i].count * item_bytes[i] > header->bytes)
            return false;
    uint64_t most_counters = header->bytes / sizeof(uint32_t);
    return has_texts(unit, header->source, header->directory) &&
           has_texts(unit, header->target, header->llvm_version) &&
           !*unit_text(unit, unit_count(unit, IR_UNIT_TEXT) - 1) &&
           header->counter_count <= most_counters &&
           has_all(unit, IR_UNIT_OBJECTS, 0, header->global_count);
}

static bool are_names_sound(const struct unit *unit)
{
    UNIT_EACH (option, unit, IR_UNIT_OPTIONS, uint32_t)
        if (!has(unit, IR_UNIT_TEXT, *option))
            return false;
    UNIT_EACH (alias, unit, IR_UNIT_ALIASES, struct ir_unit_alias)
        if (!has(unit, IR_UNIT_TEXT, alias->name) || !has(unit, IR_UNIT_FUNCTIONS, alias->function))
            return false;
    uint32_t number = 0;
    UNIT_EACH (location, unit, IR_UNIT_LOCATIONS, struct ir_unit_location) {
        if (!has_texts(unit, location->file, location->function) ||
            (location->caller != IR_UNIT_NONE && location->caller >= number))
            return false;
        number++;
    }
    UNIT_EACH (location, unit, IR_UNIT_INSTRUCTION_LOCATIONS, uint32_t)
        if (!has_or_none(unit, IR_UNIT_LOCATIONS, *location))
            return false;
    return true;
}

static bool are_functions_sound(const struct unit *unit)
{
    uint32_t next_block = 0;
    UNIT_EACH (function, unit, IR_UNIT_FUNCTIONS, struct ir_unit_function) {
        if (!has_texts(unit, function->name, function->file) || !function->block_count ||
            function->first_block != next_block ||
            !has_all(unit, IR_UNIT_BLOCKS, next_block, function->block_count))
            return false;
        for (uint32_t i = 0; i < function->block_count; i++)
            if (unit_block(unit, next_block++)->function != function - unit_function(unit, 0))
                return false;
    }
    return next_block == unit_count(unit, IR_UNIT_BLOCKS);
}

static bool is_site_sound(const struct unit *unit, const struct ir_unit_block *block,
                          const struct ir_unit_site *site)
{
    return site->instruction < block->instruction_count && site->form <= IR_SITE_UNITS &&
           site->word <= block->word_count && site->detail <= block->word_count &&
           has_or_none(unit, IR_UNIT_OBJECTS, site->object) &&
           has_texts(unit, site->text, site->symbol);
}

static bool are_parts_sound(const struct unit *unit, const struct ir_unit_block *block)
{
    const struct ir_unit_edge *edges = UNIT_TABLE(unit, IR_UNIT_EDGES, struct ir_unit_edge);
    const struct ir_unit_sum *sums = UNIT_TABLE(unit, IR_UNIT_SUMS, struct ir_unit_sum);
    const struct ir_unit_site *sites = UNIT_TABLE(unit, IR_UNIT_SITES, struct ir_unit_site);
    uint32_t counters = unit->description->counter_count, derived = 0;
    for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++)
        if (!has(unit, IR_UNIT_BLOCKS, edges[i].target) ||
            (edges[i].counter == IR_UNIT_NONE ? derived++ > 0 : edges[i].counter >= counters))
            return false;
    for (uint32_t i = block->first_sum; i < block->first_sum + block->sum_count; i++)
        if (sums[i].instruction >= block->instruction_count || sums[i].counter >= counters)
            return false;
    for (uint32_t i = block->first_site; i < block->first_site + block->site_count; i++)
        if (!is_site_sound(unit, block, &sites[i]) ||
            (i > block->first_site && sites[i].instruction < sites[i - 1].instruction))
            return false;
    return true;
}

static bool is_block_sound(const struct unit *unit, const struct ir_unit_block *block)
{
    return block->counter < unit->description->counter_count && block->instruction_count &&
           block->end <= IR_END_OTHER && (block->end != IR_END_BRANCH || block->edge_count == 2) &&
           block->frame_word <= block->word_count && has(unit, IR_UNIT_TEXT, block->callee) &&
           has_all(unit, IR_UNIT_CODE, block->first_byte, block->code_bytes) &&
           has_all(unit, IR_UNIT_INSTRUCTION_LOCATIONS, block->first_instruction,
                   block->instruction_count) &&
           has_all(unit, IR_UNIT_EDGES, block->first_edge, block->edge_count) &&
           has_all(unit, IR_UNIT_SUMS, block->first_sum, block->sum_count) &&
           has_all(unit, IR_UNIT_SITES, block->first_site, block->site_count) &&
           are_parts_sound(unit, block);
}

/* The blocks must follow each other without gaps. */
static bool find_offsets(struct unit *unit)
{
    uint32_t next = 0;
    UNIT_EACH (block, unit, IR_UNIT_BLOCKS, struct ir_unit_block) {
        if (!is_block_sound(unit, block) || block->first_instruction != next ||
            block->first_byte != unit->offsets[next])
            return false;
        uint32_t end = block->first_byte + block->code_bytes;
        for (; next < block->first_instruction + block->instruction_count; next++) {
            struct ir_instruction instruction;
            size_t length = ir_decode(unit_instruction_bytes(unit, next), end - unit->offsets[next],
                                      &instruction);
            if (!length)
                return false;
            unit->offsets[next + 1] = unit->offsets[next] + length;
        }
        if (unit->offsets[next] != end)
            return false;
    }
    return next == unit_count(unit, IR_UNIT_INSTRUCTION_LOCATIONS);
}

static bool are_objects_sound(const struct unit *unit)
{
    UNIT_EACH (object, unit, IR_UNIT_OBJECTS, struct ir_unit_object)
        if (object->kind > IR_OBJECT_UNMAP || !has_texts(unit, object->name, object->origin) ||
            !has(unit, IR_UNIT_TEXT, object->file) ||
            (object->kind != IR_OBJECT_GLOBAL &&
             (!has(unit, IR_UNIT_BLOCKS, object->block) ||
              object->instruction >= unit_block(unit, object->block)->instruction_count)))
            return false;
    return true;
}

static int damaged(struct error *error)
{
    return error_set(error, "the description of its code is damaged");
}

int unit_read(struct unit *unit, uint64_t address, const void *bytes, size_t size,
              struct error *error)
{
    struct ir_unit header = {0};
    *unit = (struct unit){.address = address};
    memcpy(&header, bytes, size < sizeof header ? size : sizeof header);
    if (header.magic == IR_UNIT_MAGIC && header.version != IR_UNIT_VERSION)
        return error_set(error, "it has code that another version of Sonde compiled; compile all "
                                "of it again");
    if (header.magic != IR_UNIT_MAGIC || header.bytes < sizeof header || header.bytes > size)
        return damaged(error);
    if (!(unit->description = malloc(header.bytes)))
        return error_no_memory(error);
    memcpy(unit->description, bytes, header.bytes);
    if (!is_header_sound(unit))
        return damaged(error);
    if (!(unit->offsets = calloc(unit_count(unit, IR_UNIT_INSTRUCTION_LOCATIONS) + (size_t)1,
                                 sizeof *unit->offsets)))
        return error_no_memory(error);
    return are_names_sound(unit) && are_functions_sound(unit) && find_offsets(unit) &&
                   are_objects_sound(unit)
               ? 0
               : damaged(error);
}

void unit_free(struct unit *unit)
{
    free(unit->description);
    free(unit->offsets);
    *unit = (struct unit){0};
}

char *unit_options(const struct unit *unit)
{
    size_t size = 1;
    UNIT_EACH (option, unit, IR_UNIT_OPTIONS, uint32_t)
        size += strlen(unit_text(unit, *option)) + 1;
    char *text = calloc(size, 1), *end = text;
    UNIT_EACH (option, unit, IR_UNIT_OPTIONS, uint32_t)
        if (text)
            end = stpcpy(stpcpy(end, end > text ? " " : ""), unit_text(unit, *option));
    return text;
}

uint32_t unit_instruction_at(const struct unit *unit, uint64_t address)
{
    uint64_t offset = address - unit_instruction_address(unit, 0);
    uint32_t low = 0, high = unit_count(unit, IR_UNIT_INSTRUCTION_LOCATIONS);
    if (offset >= unit->offsets[high])
        return IR_UNIT_NONE;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(unit->offsets[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

static int compare_with_block(const void *instruction, const void *item)
{
    const struct ir_unit_block *block = item;
    uint32_t wanted = *(const uint32_t *)instruction;
    return wanted < block->first_instruction
               ? -1
               : wanted - block->first_instruction >= block->instruction_count;
}

const struct ir_unit_block *unit_block_of_instruction(const struct unit *unit, uint32_t instruction)
{
    return bsearch(&instruction, unit_block(unit, 0), unit_count(unit, IR_UNIT_BLOCKS),
                   sizeof(struct ir_unit_block), compare_with_block);
}
