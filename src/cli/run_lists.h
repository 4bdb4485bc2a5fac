/* Reads the lists of names that `sonde run` takes. */
#pragma once

#include <getopt.h>

#include "analysis/scope.h"

/* The options by which `run` and `analyze` choose the code to count. */
enum { INCLUDE_FUNCTION = 512, INCLUDE_MODULE, EXCLUDE_FUNCTION, EXCLUDE_MODULE };

/* clang-format off */
#define CODE_LIST_OPTIONS                                                                          \
    {"include-function", required_argument, NULL, INCLUDE_FUNCTION},                               \
    {"include-module", required_argument, NULL, INCLUDE_MODULE},                                   \
    {"exclude-function", required_argument, NULL, EXCLUDE_FUNCTION},                               \
    {"exclude-module", required_argument, NULL, EXCLUDE_MODULE}
/* clang-format on */

static inline pattern_list *code_list_of(struct scope *scope, int option)
{
    pattern_list *lists[] = {&scope->include_functions, &scope->include_modules,
                             &scope->exclude_functions, &scope->exclude_modules};
    return lists[option - INCLUDE_FUNCTION];
}

/* `text` is names separated by commas, or "@FILE" for a file of such lines. */
int run_list_add(pattern_list *list, const char *text, struct error *error);
