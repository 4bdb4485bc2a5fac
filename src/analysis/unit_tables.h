/* What a profile of instrumented code needs from the units, beyond functions and lines. */
#pragma once

#include "analysis/block_map.h"
#include "analysis/modules.h"

/* Gives each direct call in the map its target, if the callee is instrumented and has run. The
 * targets lie in the map. */
int unit_tables_link_calls(struct block_map *map, struct modules *modules, struct error *error);

/* Adds the rows of `units` and `aliases` for the module, once its functions have theirs. */
int unit_tables_add(struct profile *profile, int32_t module_row, struct symbols *symbols,
                    struct error *error);
