#include "symbols/string_pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *string_pool_take(struct string_pool *pool, char *string)
{
    if (!string)
        return NULL;
    size_t count = pool->strings.count;
    if (!array_push(&pool->strings, string)) {
        free(string);
        return NULL;
    }
    int32_t number = intern_add(&pool->numbers, string, strlen(string));
    if (number == (int32_t)count)
        return string;
    pool->strings.count = count;
    free(string);
    return number < 0 ? NULL : pool->strings.items[number];
}

const char *string_pool_format(struct string_pool *pool, const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : string_pool_take(pool, string);
}

void string_pool_free(struct string_pool *pool)
{
    ARRAY_EACH (string, &pool->strings)
        free(*string);
    array_free(&pool->strings);
    intern_free(&pool->numbers);
}
