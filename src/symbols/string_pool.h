/* Strings that stay in place until the pool is freed. Equal strings are kept once. All zeros is an
 * empty pool. */
#pragma once

#include "base/intern.h"

struct string_pool {
    struct intern numbers;
    ARRAY(char *) strings;
};

/* Takes over a string from malloc. NULL if `string` is, or if memory runs out. */
const char *string_pool_take(struct string_pool *pool, char *string);
const char *string_pool_format(struct string_pool *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void string_pool_free(struct string_pool *pool);
