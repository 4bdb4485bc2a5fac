/* From symbols to names as people write them. Also implements symbols_name_matches(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the symbol encodes a scope: C++, or a Fortran module's procedure. */
bool is_mangled(const char *symbol);

/* The name for the first `length` bytes of `symbol`, from malloc; NULL if memory runs out.
 * `is_fortran` allows a trailing underscore to go, which the spelling alone cannot justify. */
char *readable_name(const char *symbol, size_t length, bool is_fortran);
