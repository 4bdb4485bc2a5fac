/* Turns guest code into a fragment: the same instructions, with a counter for each block and with
 * every transfer of control redirected to stay in the cache. */
#pragma once

#include "engine/fragments.h"
#include "engine/scan.h"

/* Finds, revives or makes the fragment. If there can be none, returns NULL and says why. */
struct fragment *translation_of(uint64_t pc, enum stage stage, enum scan_result *problem,
                                uint64_t *fault_address);
