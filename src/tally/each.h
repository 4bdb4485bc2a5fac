/* ARRAY_EACH for an array in a const struct too, where the plain one makes its cursor const. */
#pragma once

#include "base/array.h"

#undef ARRAY_EACH
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define ARRAY_EACH(item, array)                                                                    \
    for (__auto_type item = (array)->items; (item) && (item) < (array)->items + (array)->count;    \
         (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */
