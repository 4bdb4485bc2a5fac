/* Patterns for keys: `*` is any text, `?` any character, and `(a|b)` either. Groups do not nest. */
#pragma once

#include <stdbool.h>

bool form_pattern_matches(const char *pattern, const char *text);
