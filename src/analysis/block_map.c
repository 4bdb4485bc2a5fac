/* The engine's blocks depend on accidents: where a branch came in, where a signal struck, how long
 * a fragment may be. Basic blocks should not, so they are found from the counts alone.
 *
 * An instruction continues its predecessor's basic block if that predecessor does not transfer
 * control and, in every batch, ran exactly as often. That holds when as many of the engine's blocks
 * started at the instruction as stopped just before it, which is each spot's `balance`. Code that
 * changed, or that is entered in the middle of an instruction, has no single predecessor or
 * successor, and blocks end there too, as they do before the target of any branch that ran.
 *
 * A basic block's count is then its first instruction's: the sum over the engine's blocks that
 * contain it. */
#include "analysis/block_map.h"

#include <string.h>

#include "isa/ir_code.h"
#include "isa/x86_shape.h"

static int32_t add_spot(struct block_map *map, struct place place)
{
    int32_t spot = intern_add(&map->places, &place, sizeof place);
    if (spot == (int32_t)map->spots.count &&
        !array_push(&map->spots, (struct code_spot){CODE_NONE, CODE_NONE, 0, false}))
        return -1;
    return spot;
}

struct version_key {
    int32_t spot;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH + 1];
};

/* Saves decoding in the usual case, where code has one version. */
static int32_t latest_version_if_same(const struct block_map *map, int32_t spot,
                                      const uint8_t *bytes, size_t available)
{
    int32_t number = map->spots.items[spot].instruction;
    if (number == CODE_NONE)
        return CODE_NONE;
    const struct code_instruction *known = &map->instructions.items[number];
    return known->length <= available && memcmp(known->bytes, bytes, known->length) == 0
               ? number
               : CODE_NONE;
}

/* Files the instruction among the rival versions of its spot. Returns the number of the first
 * with the same bytes, or -1 if memory ran out. */
static int32_t file_version(struct block_map *map, const struct code_instruction *instruction,
                            int32_t number)
{
    struct version_key key = {.spot = instruction->spot};
    /* Only machine code has rivals, and none of its instructions is longer. */
    memcpy(key.bytes, instruction->bytes,
           instruction->length < sizeof key.bytes ? instruction->length : sizeof key.bytes);
    int32_t version = intern_add(&map->version_keys, &key, sizeof key);
    if (version < 0 ||
        (version == (int32_t)map->versions.count && !array_push(&map->versions, number)))
        return -1;
    return map->versions.items[version];
}

static void attach(struct block_map *map, int32_t number)
{
    struct code_instruction *instruction = &map->instructions.items[number];
    struct code_spot *here = &map->spots.items[instruction->spot];
    struct code_spot *next = &map->spots.items[instruction->next_spot];
    if (here->instruction != CODE_NONE) {
        int32_t other_end = map->instructions.items[here->instruction].next_spot;
        here->starts_block = next->starts_block = map->spots.items[other_end].starts_block = true;
    }
    next->starts_block |= next->previous != CODE_NONE || instruction->flow != FLOW_NEXT;
    here->instruction = next->previous = number;
}

/* Returns the instruction's length, or 0. */
static uint32_t outline(const uint8_t *bytes, size_t size, enum isa_flow *flow)
{
    uint8_t length;
    struct ir_instruction instruction;
    if (!ir_is_marked(bytes, size))
        return x86_outline(bytes, size, &length, flow) ? length : 0;
    size = ir_decode(bytes, size, &instruction);
    *flow = size ? ir_flow(&instruction) : FLOW_NEXT;
    return size;
}

static int32_t add_version(struct block_map *map, int32_t spot, const struct meaning *block,
                           size_t offset, struct error *error)
{
    const uint8_t *bytes = meaning_bytes(block) + offset;
    enum isa_flow flow;
    uint32_t length = outline(bytes, block->size - offset, &flow);
    if (!length)
        return error_set(error, "the program has overwritten Sonde's record of its code");
    struct place next = {block->place.module, block->place.offset + offset + length};
    struct code_instruction instruction = {.spot = spot,
                                           .next_spot = add_spot(map, next),
                                           .block = CODE_NONE,
                                           .bytes = bytes,
                                           .length = length,
                                           .flow = flow,
                                           .target = &block->target};
    int32_t fresh = (int32_t)map->instructions.count, number = fresh;
    int32_t rival = map->spots.items[spot].instruction;
    if (rival != CODE_NONE)
        number = file_version(map, &map->instructions.items[rival], rival) < 0
                     ? -1
                     : file_version(map, &instruction, fresh);
    if (number < 0 || instruction.next_spot < 0 ||
        (number == fresh && !array_push(&map->instructions, instruction)))
        return error_no_memory(error);
    if (number == fresh)
        attach(map, number);
    return number;
}

static int add_block(struct block_map *map, const struct counts *counts, int32_t meaning,
                     struct error *error)
{
    struct code_span *span = &map->spans.items[meaning];
    const struct meaning *block = counts_meaning(counts, meaning);
    if (span->is_known)
        return 0;
    *span = (struct code_span){.start = map->members.count, .is_known = true};
    int32_t spot = add_spot(map, block->place);
    if (spot < 0)
        return error_no_memory(error);
    for (size_t offset = 0; offset < block->size; span->count++) {
        int32_t number =
            latest_version_if_same(map, spot, meaning_bytes(block) + offset, block->size - offset);
        if (number == CODE_NONE && (number = add_version(map, spot, block, offset, error)) < 0)
            return -1;
        if (!array_push(&map->members, number))
            return error_no_memory(error);
        spot = map->instructions.items[number].next_spot;
        offset += map->instructions.items[number].length;
    }
    return 0;
}

static int add_batch(struct block_map *map, const struct counts *counts, const struct batch *batch,
                     struct error *error)
{
    for (struct batch_reader entry = batch_read(counts, batch); batch_next(&entry);) {
        const struct meaning *meaning = counts_meaning(counts, entry.meaning);
        if ((meaning->type == RECORD_BLOCK && add_block(map, counts, entry.meaning, error)) ||
            (meaning->block != NO_MEANING && add_block(map, counts, meaning->block, error)))
            return -1;
    }
    return 0;
}

static void settle(struct code_spot *spot)
{
    spot->starts_block |= spot->balance != 0;
    spot->balance = 0;
}

static void weigh_batch(struct block_map *map, const struct counts *counts,
                        const struct batch *batch)
{
    for (int is_settling = 0; is_settling < 2; is_settling++) {
        for (struct batch_reader entry = batch_read(counts, batch); batch_next(&entry);) {
            uint32_t count = map->spans.items[entry.meaning].count;
            if (!count)
                continue;
            struct code_spot *start =
                &map->spots.items[block_map_member(map, entry.meaning, 0)->spot];
            struct code_spot *end =
                &map->spots.items[block_map_member(map, entry.meaning, count - 1)->next_spot];
            if (is_settling) {
                settle(start);
                settle(end);
            } else {
                start->balance += entry.amount;
                end->balance -= entry.amount;
            }
        }
    }
}

static void start_block_at(struct block_map *map, struct place place)
{
    int32_t spot = intern_find(&map->places, &place, sizeof place);
    if (spot >= 0)
        map->spots.items[spot].starts_block = true;
}

/* Jumps to a spot can balance the faults or ends of threads just before it. */
static void start_blocks_at_targets(struct block_map *map, const struct counts *counts)
{
    ARRAY_EACH (instruction, &map->instructions)
        if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP ||
            instruction->flow == FLOW_CALL)
            start_block_at(map, *instruction->target);
    for (size_t i = 0; i < map->spans.count; i++) {
        const struct meaning *meaning = counts_meaning(counts, (int32_t)i);
        if (meaning->type == RECORD_EDGE)
            start_block_at(map, meaning->target);
    }
}

int block_map_build(struct block_map *map, const struct counts *counts, struct error *error)
{
    if (!array_extend(&map->spans, intern_count(&counts->meanings)))
        return error_no_memory(error);
    ARRAY_EACH (batch, &counts->batches) {
        if (add_batch(map, counts, batch, error))
            return -1;
        weigh_batch(map, counts, batch);
    }
    start_blocks_at_targets(map, counts);
    return 0;
}

static struct code_block form_block(struct block_map *map, int32_t first)
{
    struct code_block block = {.first = first};
    for (int32_t number = first;;) {
        struct code_instruction *instruction = &map->instructions.items[number];
        const struct code_spot *next = &map->spots.items[instruction->next_spot];
        instruction->block = (int32_t)map->blocks.count;
        instruction->index = (int32_t)block.instruction_count++;
        block.size += instruction->length;
        block.last = number;
        if (next->starts_block || next->instruction == CODE_NONE)
            return block;
        number = next->instruction;
    }
}

int block_map_form_blocks(struct block_map *map, struct error *error)
{
    for (size_t i = 0; i < map->instructions.count; i++) {
        const struct code_spot *spot = &map->spots.items[map->instructions.items[i].spot];
        if (!spot->starts_block && spot->previous != CODE_NONE)
            continue;
        struct code_block block = form_block(map, (int32_t)i);
        if (!array_push(&map->blocks, block))
            return error_no_memory(error);
    }
    return 0;
}

void block_map_free(struct block_map *map)
{
    intern_free(&map->places);
    array_free(&map->spots);
    array_free(&map->instructions);
    intern_free(&map->version_keys);
    array_free(&map->versions);
    array_free(&map->spans);
    array_free(&map->members);
    array_free(&map->blocks);
}

const struct code_spot *block_map_spot(const struct block_map *map, struct place place)
{
    int32_t spot = intern_find(&map->places, &place, sizeof place);
    return spot < 0 ? NULL : &map->spots.items[spot];
}
