/* Folds routines into the functions that the programmer wrote, and names those. */
#pragma once

#include "symbols/code_map.h"
#include "symbols/debug_info.h"

struct functions;

/* Keeps its arguments. NULL if memory runs out. */
struct functions *functions_new(const struct code_map *map, struct debug_info *debug,
                                struct string_pool *strings);
void functions_free(struct functions *functions);

/* Fills in all but `start` and `end`. False if memory runs out. */
bool functions_describe(struct functions *functions, uint32_t routine,
                        struct symbols_function *function);

/* As symbols_find_function(), for the functions that have symbols. */
int functions_find(struct functions *functions, const char *pattern, symbols_visitor *visit,
                   void *context);
