#include "throughput/model/pattern.h"

#include <string.h>

static const char *after_group(const char *inside)
{
    const char *close = strchr(inside, ')');
    return close ? close + 1 : inside + strlen(inside);
}

static bool any_choice_matches(const char *choice, const char *text)
{
    const char *end = after_group(choice);
    while (!form_pattern_matches(choice, text)) {
        choice = memchr(choice, '|', (size_t)(end - choice));
        if (!choice++)
            return false;
    }
    return true;
}

static bool any_suffix_matches(const char *pattern, const char *text)
{
    while (*pattern == '*')
        pattern++;
    if (!*pattern)
        return true;
    bool starts_plainly = *pattern != '?' && *pattern != '(' && *pattern != '|' && *pattern != ')';
    do {
        if (starts_plainly && !(text = strchr(text, *pattern)))
            return false;
        if (form_pattern_matches(pattern, text))
            return true;
    } while (*text++);
    return false;
}

bool form_pattern_matches(const char *pattern, const char *text)
{
    for (;;) {
        switch (*pattern) {
        case '\0':
            return !*text;
        case '*':
            return any_suffix_matches(pattern, text);
        case '(':
            return any_choice_matches(pattern + 1, text);
        case '|':
        case ')':
            pattern = after_group(pattern);
            break;
        default:
            if (!*text || (*pattern != '?' && *pattern != *text))
                return false;
            pattern++, text++;
        }
    }
}
