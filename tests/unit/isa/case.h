/* Reads the records that the .s files lay out: a length byte, that much code, and two strings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct code_case {
    const uint8_t *code;
    size_t size;
    const char *source, *expected;
};

/* False at the zero length that ends a list. */
static inline bool next_case(const uint8_t **cursor, struct code_case *found)
{
    found->size = **cursor;
    if (found->size == 0)
        return false;
    found->code = *cursor + 1;
    found->source = (const char *)found->code + found->size;
    found->expected = found->source + strlen(found->source) + 1;
    *cursor = (const uint8_t *)found->expected + strlen(found->expected) + 1;
    return true;
}
