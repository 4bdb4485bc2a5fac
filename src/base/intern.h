/* Numbers distinct byte strings 0, 1, 2... in the order they are first seen. With an array beside
 * it, this is the project's map. All zeros is an empty table. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct intern_key {
    size_t offset; /* in `bytes` */
    uint32_t size, hash;
};

struct intern {
    ARRAY(struct intern_key) keys;
    ARRAY(char) bytes;
    uint32_t *slots; /* a key's number plus one; 0 is free */
    size_t slot_count;
};

/* The key's number, which is the old intern_count() if the key is new; -1 if memory ran out.
 * A struct used as a key must have no padding. */
int32_t intern_add(struct intern *table, const void *key, size_t size);
/* The key's number, or -1. */
int32_t intern_find(const struct intern *table, const void *key, size_t size);
/* The stored key, aligned to 8 bytes and followed by a zero byte. Valid until the next add. */
const void *intern_key(const struct intern *table, int32_t number, size_t *size_or_null);
void intern_free(struct intern *table);

static inline size_t intern_count(const struct intern *table)
{
    return table->keys.count;
}
