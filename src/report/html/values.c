/* Numbers and text as JSON values that JavaScript reads without loss. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/html/data.h"
#include "report/printable.h"

#define LARGEST_SAFE ((INT64_C(1) << 53) - 1)

json_t *html_text(const char *text)
{
    if (!text)
        return json_null();
    char *safe = printable(text);
    json_t *value = json_string_nocheck(safe);
    free(safe);
    return value;
}

json_t *html_word(struct html_data *data, const char *text)
{
    if (!text)
        return json_null();
    int32_t number = intern_add(&data->words, text, strlen(text));
    return number < 0 ? NULL : json_integer(number);
}

json_t *html_words(struct html_data *data)
{
    json_t *words = json_array();
    for (int32_t number = 0; (size_t)number < intern_count(&data->words); number++)
        html_push(data, words, html_text(intern_key(&data->words, number, NULL)));
    return words;
}

json_t *html_count(uint64_t count)
{
    return count <= LARGEST_SAFE ? json_integer((json_int_t)count)
                                 : json_sprintf("%" PRIu64, count);
}

json_t *html_signed(int64_t integer)
{
    return integer >= -LARGEST_SAFE && integer <= LARGEST_SAFE ? json_integer(integer)
                                                               : json_sprintf("%" PRId64, integer);
}

json_t *html_real(double real)
{
    return isfinite(real) ? json_real(real) : json_null();
}

void html_push(struct html_data *data, json_t *array, json_t *value)
{
    data->failed |= json_array_append_new(array, value) != 0;
}

void html_set(struct html_data *data, json_t *object, const char *key, json_t *value)
{
    data->failed |= json_object_set_new(object, key, value) != 0;
}

size_t html_limit(const struct html_data *data, size_t usual)
{
    return data->content->options->top ?: usual;
}
