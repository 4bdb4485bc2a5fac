#include "base/array.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

void *array_extend_untyped(void *items_pointer, size_t *count, size_t *capacity, size_t item_size,
                           size_t added)
{
    char *items;
    memcpy(&items, items_pointer, sizeof items);
    size_t needed;
    if (__builtin_add_overflow(*count, added, &needed))
        return NULL;
    if (needed > *capacity || !items) {
        size_t grown = *capacity ? 2 * *capacity : FIRST_CAPACITY;
        if (grown < needed)
            grown = needed;
        items = reallocarray(items, grown, item_size);
        if (!items)
            return NULL;
        memcpy(items_pointer, &items, sizeof items);
        *capacity = grown;
    }
    char *first = items + *count * item_size;
    memset(first, 0, added * item_size);
    *count = needed;
    return first;
}
