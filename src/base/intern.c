#include "base/intern.h"

#include <string.h>

enum { FIRST_SLOT_COUNT = 64, KEY_ALIGNMENT = 8 };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint32_t hash_bytes(const char *bytes, size_t size)
{
    uint64_t hash = mix(1, size << 8), word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | (unsigned char)*bytes++;
    return (uint32_t)mix(hash, word);
}

/* The slot that holds the key, or the free one where it belongs. */
static uint32_t *find_slot(const struct intern *table, const void *key, size_t size, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct intern_key *stored = &table->keys.items[*slot - 1];
        if (stored->hash == hash && stored->size == size &&
            (size == 0 || memcmp(table->bytes.items + stored->offset, key, size) == 0))
            return slot;
    }
}

static bool double_slots(struct intern *table)
{
    size_t count = table->slot_count ? 2 * table->slot_count : FIRST_SLOT_COUNT;
    uint32_t *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t number = 0; number < table->keys.count; number++) {
        size_t at = table->keys.items[number].hash;
        while (slots[at & (count - 1)])
            at++;
        slots[at & (count - 1)] = number + 1;
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    return true;
}

int32_t intern_add(struct intern *table, const void *key, size_t size)
{
    if (size > UINT32_MAX || table->keys.count == INT32_MAX)
        return -1;
    if (2 * table->keys.count >= table->slot_count && !double_slots(table))
        return -1;
    uint32_t hash = hash_bytes(key, size);
    uint32_t *slot = find_slot(table, key, size, hash);
    if (!*slot) {
        struct intern_key stored = {table->bytes.count, size, hash};
        char *copy = array_extend(&table->bytes, (size / KEY_ALIGNMENT + 1) * KEY_ALIGNMENT);
        if (!copy || !array_push(&table->keys, stored))
            return -1;
        if (size)
            memcpy(copy, key, size);
        *slot = table->keys.count;
    }
    return (int32_t)*slot - 1;
}

int32_t intern_find(const struct intern *table, const void *key, size_t size)
{
    if (!table->slot_count)
        return -1;
    return (int32_t)*find_slot(table, key, size, hash_bytes(key, size)) - 1;
}

const void *intern_key(const struct intern *table, int32_t number, size_t *size_or_null)
{
    const struct intern_key *stored = &table->keys.items[number];
    if (size_or_null)
        *size_or_null = stored->size;
    return table->bytes.items + stored->offset;
}

void intern_free(struct intern *table)
{
    array_free(&table->keys);
    array_free(&table->bytes);
    free(table->slots);
    *table = (struct intern){0};
}
