/* Matches instructions with patterns. */
#include "throughput/overlay/shape.h"

#include <ctype.h>
#include <endian.h>
#include <stdio.h>
#include <string.h>

static bool set_lower_case(char *field, size_t size, const char *text, size_t length)
{
    memset(field, 0, size);
    for (size_t at = 0; at < length && at < size - 1; at++)
        field[at] = (char)tolower((unsigned char)text[at]);
    return length < size;
}

bool shape_set_mnemonic(struct shape *shape, const char *text, size_t length)
{
    return set_lower_case(shape->mnemonic, sizeof shape->mnemonic, text, length);
}

bool shape_set_kind(struct shape_operand *operand, const char *text, size_t length)
{
    return set_lower_case(operand->kind, sizeof operand->kind, text, length);
}

void shape_reverse(struct shape *shape)
{
    struct shape old = *shape;
    for (unsigned at = 0; at < old.count; at++)
        shape->operands[at] = old.operands[old.count - 1 - at];
}

void shape_add_spelling(struct spellings *spellings, struct shape shape, const char *stem,
                        const char *ending)
{
    char text[2 * SHAPE_MNEMONIC_SIZE];
    snprintf(text, sizeof text, "%s%s", stem, ending);
    if (spellings->count < SHAPE_MAX_SPELLINGS && shape_set_mnemonic(&shape, text, strlen(text)))
        spellings->items[spellings->count++] = shape;
}

void shape_spell(enum uarch_isa isa, const struct kernel_instruction *instruction,
                 struct spellings *spellings)
{
    uint32_t word;
    memcpy(&word, instruction->bytes, sizeof word);
    if (isa == UARCH_X86)
        shape_spell_x86(instruction, spellings);
    else
        shape_spell_a64(le32toh(word), spellings);
}

bool shape_operand_matches(const struct shape_operand *pattern, const struct shape_operand *actual)
{
    if (pattern->class == SHAPE_ANY)
        return true;
    /* Models differ on whether the step of a post-indexed access is an offset. */
    unsigned open = actual->has & SHAPE_POST_INDEXED ? SHAPE_OFFSET : 0;
    return pattern->class == actual->class &&
           (!*pattern->kind || !*actual->kind || strcmp(pattern->kind, actual->kind) == 0) &&
           (!pattern->lane || !actual->lane || pattern->lane == actual->lane) &&
           (!pattern->bits || !actual->bits || pattern->bits == actual->bits) &&
           !(pattern->has & ~actual->has & ~open) && !(pattern->lacks & actual->has);
}

bool shape_matches(const struct shape *pattern, const struct shape *actual)
{
    if (pattern->count != actual->count || strcmp(pattern->mnemonic, actual->mnemonic) != 0)
        return false;
    for (unsigned at = 0; at < pattern->count; at++)
        if (!shape_operand_matches(&pattern->operands[at], &actual->operands[at]))
            return false;
    return true;
}

int shape_memory_place(const struct shape *shape)
{
    for (int at = 0; at < shape->count; at++)
        if (shape->operands[at].class == SHAPE_MEMORY)
            return at;
    return -1;
}

int32_t shape_index_add(struct shape_index *index, const struct shape *pattern)
{
    int32_t mnemonic = intern_add(&index->mnemonics, pattern->mnemonic, strlen(pattern->mnemonic));
    if (mnemonic < 0 ||
        ((size_t)mnemonic == index->latest.count && !array_push(&index->latest, -1)))
        return -1;
    int32_t number = intern_add(&index->patterns, pattern, sizeof *pattern);
    if (number < 0 || (size_t)number < index->earlier.count)
        return number;
    if (!array_push(&index->earlier, index->latest.items[mnemonic]))
        return -1;
    return index->latest.items[mnemonic] = number;
}

static bool is_masked(const struct shape *shape)
{
    return shape->count && shape->operands[shape->count - 1].has & SHAPE_MASKED;
}

static int32_t find_one(const struct shape_index *index, const struct shape *actual)
{
    int32_t mnemonic = intern_find(&index->mnemonics, actual->mnemonic, strlen(actual->mnemonic));
    int32_t plain = -1, masked = -1;
    if (mnemonic < 0)
        return -1;
    for (int32_t at = index->latest.items[mnemonic]; at >= 0; at = index->earlier.items[at])
        if (shape_matches(shape_index_at(index, at), actual))
            *(is_masked(shape_index_at(index, at)) ? &masked : &plain) = at;
    return masked >= 0 ? masked : plain;
}

/* The disassembler's spelling comes last, since the others say more: "divl" before "div". */
int32_t shape_index_find(const struct shape_index *index, const struct spellings *spellings)
{
    int32_t found = -1;
    for (unsigned at = 1; at <= spellings->count && found < 0; at++)
        found = find_one(index, &spellings->items[at % spellings->count]);
    return found;
}

static const char *widest_vector(const struct shape *shape)
{
    static const char *const kinds[] = {"zmm", "ymm", "xmm", "mm", "k", "st"};
    for (size_t kind = 0; kind < LENGTH_OF(kinds); kind++)
        for (unsigned at = 0; at < shape->count; at++)
            if (shape->operands[at].class == SHAPE_REGISTER &&
                strcmp(shape->operands[at].kind, kinds[kind]) == 0)
                return kinds[kind];
    return NULL;
}

static void put_register(struct shape *shape, const char *kind)
{
    struct shape_operand *operand = &shape->operands[shape_memory_place(shape)];
    operand->class = SHAPE_REGISTER;
    operand->has &= SHAPE_MASKED;
    operand->bits = strcmp(kind, "gpr") == 0 ? operand->bits : 0;
    shape_set_kind(operand, kind, strlen(kind));
}

int32_t shape_index_find_twin(const struct shape_index *index, const struct spellings *spellings,
                              const char **kind)
{
    int place = spellings->count ? shape_memory_place(spellings->items) : -1;
    if (place < 0)
        return -1;
    unsigned bits = spellings->items->operands[place].bits;
    const char *vector = widest_vector(spellings->items);
    const char *whole = bits == 512 ? "zmm" : bits == 256 ? "ymm" : bits == 128 ? "xmm" : NULL;
    const char *kinds[] = {whole ? whole : vector, bits < 128 ? "xmm" : NULL,
                           bits <= 64 ? "gpr" : NULL};
    int32_t found = -1;
    for (size_t guess = 0; guess < LENGTH_OF(kinds) && found < 0; guess++) {
        struct spellings twins = *spellings;
        if (!(*kind = kinds[guess]))
            continue;
        for (unsigned at = 0; at < twins.count; at++)
            put_register(&twins.items[at], *kind);
        found = shape_index_find(index, &twins);
    }
    return found;
}

void shape_index_free(struct shape_index *index)
{
    intern_free(&index->patterns);
    intern_free(&index->mnemonics);
    array_free(&index->latest);
    array_free(&index->earlier);
}
