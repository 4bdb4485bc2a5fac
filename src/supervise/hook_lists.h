/* Which functions of each module the engine is to watch (stream/channel.h). */
#pragma once

#include "analysis/modules.h"
#include "analysis/scope.h"
#include "stream/channel.h"

typedef ARRAY(struct hook) hook_list;

/* Looks for memset, memcpy and memmove, and for the functions that are regions. The module must
 * not have been queued for loading. */
int hook_list_find(hook_list *hooks, struct modules *modules, size_t module,
                   pattern_list *function_regions, bool watches_allocators, struct error *error);
