/* Vectors of how often each of the stream's blocks ran, in a few bytes a block. Each has a tag.
 * All zeros is an empty list. */
#pragma once

#include "analysis/phases/sparse.h"

struct vector_list {
    TABLE(uint8_t) bytes;
    size_t size, count;
};

/* Makes room for one more vector. False if memory ran out. */
bool vector_list_reserve(struct vector_list *list, struct budget *budget, size_t blocks);
void vector_list_add(struct vector_list *list, uint64_t tag, const struct sparse *runs);
/* Adds the vector that starts at the byte `at` to `runs`, moves on to the next, and returns the
 * tag. */
uint64_t vector_list_read(const struct vector_list *list, size_t *at, struct sparse *runs);
/* Keeps the first vector, the third, and so on. */
void vector_list_thin(struct vector_list *list);
