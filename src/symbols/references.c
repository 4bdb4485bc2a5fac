/* The code is not disassembled. Every byte is tried as an opcode, since four arbitrary bytes will
 * hardly ever give the exact address of a body. */
#include "symbols/references.h"

#include <string.h>

enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    LEA = 0x8d,
    MODRM_FORM_BITS = 0xc7,
    MODRM_RIP_RELATIVE = 0x05,
    MOVE_IMMEDIATE = 0xb8, /* plus a register */
    REGISTER_BITS = 0x07,
    OPERAND_SIZE = 4,
};

/* What the four bytes at `operand` refer to, judging by the two before them; or 0. */
static uint64_t decode_target(const uint8_t *operand, uint64_t address, bool is_fixed)
{
    int32_t value;
    uint8_t before = operand[-1];
    memcpy(&value, operand, sizeof value);
    if (before == CALL || before == JUMP ||
        (operand[-2] == LEA && (before & MODRM_FORM_BITS) == MODRM_RIP_RELATIVE))
        return address + OPERAND_SIZE + value;
    return is_fixed && (before & ~REGISTER_BITS) == MOVE_IMMEDIATE ? (uint32_t)value : 0;
}

static bool scan(const struct code_map *map, const struct range_map *bodies, uint32_t referrer,
                 const uint8_t *code, references *found)
{
    const struct routine *routine = &map->routines.items[referrer];
    bool is_fixed = map->file->header.e_type == ET_EXEC;
    for (size_t i = 1; i + OPERAND_SIZE <= routine->end - routine->start; i++) {
        struct range body;
        uint64_t place = routine->start + i, target = decode_target(code + i, place, is_fixed);
        if (target && range_map_find(bodies, target, &body) && body.value != referrer &&
            !array_push(found, (struct reference){body.value, referrer, place}))
            return false;
    }
    return true;
}

static bool read_and_scan(const struct code_map *map, const struct range_map *bodies,
                          uint32_t referrer, references *found)
{
    const struct routine *routine = &map->routines.items[referrer];
    const GElf_Phdr *segment = elf_file_segment_at(map->file, routine->start);
    uint64_t size = routine->end - routine->start;
    if (!segment || size > map->file->size)
        return true;
    uint8_t *buffer = calloc(1, 1 + size); /* one byte ahead, for decode_target() to look at */
    uint64_t offset = segment->p_offset + (routine->start - segment->p_vaddr);
    bool done = buffer && (!elf_file_read(map->file, offset, buffer + 1, size) ||
                           scan(map, bodies, referrer, buffer + 1, found));
    free(buffer);
    return done;
}

static int compare_references(const void *left, const void *right)
{
    const struct reference *a = left, *b = right;
    return a->body != b->body ? COMPARE(a->body, b->body) : COMPARE(a->place, b->place);
}

bool references_find(const struct code_map *map, references *found)
{
    if (map->file->header.e_machine != EM_X86_64)
        return true;
    struct range_map bodies = {0};
    bool done = true;
    for (size_t i = 0; done && i < map->routines.count; i++) {
        uint64_t start = map->routines.items[i].start;
        if (code_map_symbol(map, i)->name.is_unclaimed)
            done = range_map_add(&bodies, start, start + 1, i);
    }
    done = done && range_map_finish(&bodies);
    for (size_t i = 0; done && i < map->routines.count; i++)
        done = read_and_scan(map, &bodies, i, found);
    range_map_free(&bodies);
    array_sort(found, compare_references);
    return done;
}

const struct reference *references_to(const references *all, uint32_t body, size_t *count)
{
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all->items[middle].body < body)
            low = middle + 1;
        else
            high = middle;
    }
    for (*count = 0; low + *count < all->count && all->items[low + *count].body == body;)
        ++*count;
    return *count ? &all->items[low] : NULL;
}
