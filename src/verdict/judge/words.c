/* Figures as a sentence wants them: with two digits, since a prediction has no more. */
#include "verdict/judge/model.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

void judge_append(char *text, size_t size, const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

void judge_remark(struct judge_remark *list, size_t *count, const char *key, const char *format,
                  ...)
{
    if (*count == JUDGE_MAX_ADVICE)
        return;
    struct judge_remark *remark = &list[(*count)++];
    remark->key = key;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark->text, sizeof remark->text, format, arguments);
    va_end(arguments);
}

struct judge_text judge_number(double value)
{
    struct judge_text result = {""};
    JUDGE_APPEND(result.text, value < 10 ? "%.2g" : "%.0f", value);
    return result;
}

struct judge_text judge_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < LENGTH_OF(units); unit++)
        bytes /= 1000;
    struct judge_text result = judge_number(bytes);
    JUDGE_APPEND(result.text, " %s", units[unit]);
    return result;
}

struct judge_text judge_percent(double fraction)
{
    struct judge_text result = {""};
    if (fraction > 0 && fraction < 0.0005)
        JUDGE_APPEND(result.text, "under 0.1%%");
    else
        JUDGE_APPEND(result.text, fraction > 0 && fraction < 0.0095 ? "%.1f%%" : "%.0f%%",
                     100 * fraction);
    return result;
}
