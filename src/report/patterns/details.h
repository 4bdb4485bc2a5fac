/* Sites in words, for text. */
#pragma once

#include "report/patterns/sites.h"

/* "irregular", "stride 250" (elements) or "stride 12 B". */
struct figure pattern_in_words(const struct shown_site *site);
/* Its source line or address, and its function. For free(); NULL if memory ran out. */
char *patterns_place(const struct content *content, const struct shown_site *site);
/* A paragraph on each of the first strided and irregular sites. False if memory ran out. */
bool patterns_put_details(const struct content *content, size_t top, FILE *out);
