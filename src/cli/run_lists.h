/* Reads the lists of names that `sonde run` takes. */
#pragma once

#include "analysis/scope.h"

/* `text` is names separated by commas, or "@FILE" for a file of such lines. */
int run_list_add(pattern_list *list, const char *text, struct error *error);
