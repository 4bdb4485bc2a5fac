/* Growable arrays of any type. All zeros is an empty array. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define LENGTH_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__((array)->items[0]) *(item) = (array)->items;                                   \
         (item) && (item) < (array)->items + (array)->count; (item)++)

/* Adds `n` zeroed items and returns the first, or NULL when memory runs out. Items may move. */
#define array_extend(array, n)                                                                     \
    ((__typeof__((array)->items))array_extend_untyped(                                             \
        &(array)->items, &(array)->count, &(array)->capacity, sizeof *(array)->items, n))

/* Adds a value, which must not be read from the array itself. False when memory runs out. */
#define array_push(array, ...)                                                                     \
    (((array)->count < (array)->capacity ? ++(array)->count : !!array_extend(array, 1))            \
         ? ((array)->items[(array)->count - 1] = (__VA_ARGS__), true)                              \
         : false)

#define array_sort(array, compare)                                                                 \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)       \
                    : (void)0)

#define array_free(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void *array_extend_untyped(void *items_pointer, size_t *count, size_t *capacity, size_t item_size,
                           size_t added);
