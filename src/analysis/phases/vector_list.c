/* A vector is LEB128 numbers: its tag, how many blocks it has, and each block with its runs. */
#include "analysis/phases/vector_list.h"

#include <string.h>

enum { MOST_NUMBER_BYTES = 10 };

static inline uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = number | 0x80;
    *at++ = number;
    return at;
}

static inline uint64_t get_number(const uint8_t **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

bool vector_list_reserve(struct vector_list *list, struct budget *budget, size_t blocks)
{
    return table_reserve(budget, &list->bytes, list->size + (blocks + 1) * 2 * MOST_NUMBER_BYTES);
}

void vector_list_add(struct vector_list *list, uint64_t tag, const struct sparse *runs)
{
    const struct sparse from = *runs;
    uint8_t *at = put_number(put_number(list->bytes.items + list->size, tag), from.used_count);
    for (size_t i = 0; i < from.used_count; i++)
        at = put_number(put_number(at, from.used.items[i]), from.counts.items[from.used.items[i]]);
    list->size = at - list->bytes.items;
    list->count++;
}

uint64_t vector_list_read(const struct vector_list *list, size_t *at, struct sparse *runs)
{
    const uint8_t *bytes = list->bytes.items + *at;
    uint64_t tag = get_number(&bytes);
    for (uint64_t left = get_number(&bytes); left; left--) {
        uint32_t block = get_number(&bytes);
        sparse_add(runs, block, get_number(&bytes));
    }
    *at = bytes - list->bytes.items;
    return tag;
}

static const uint8_t *after_vector(const uint8_t *at)
{
    get_number(&at);
    for (uint64_t left = 2 * get_number(&at); left; at++)
        left -= *at < 0x80;
    return at;
}

void vector_list_thin(struct vector_list *list)
{
    const uint8_t *at = list->bytes.items;
    list->size = 0;
    for (size_t i = 0; i < list->count; i++) {
        size_t size = after_vector(at) - at;
        if (i % 2 == 0) {
            memmove(list->bytes.items + list->size, at, size);
            list->size += size;
        }
        at += size;
    }
    list->count = (list->count + 1) / 2;
}
