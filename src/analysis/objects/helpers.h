/* Library functions that allocate for their callers, as std::vector's and strdup do. Their blocks
 * belong to the site that called them. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/call_stack.h"

/* Set `context`; the rest starts as zeros. */
struct helpers {
    const struct analysis_context *context;
    TABLE(uint8_t) verdicts; /* by instruction */
};

/* Moves `instruction`, an allocator's caller, out of any helpers. False if memory ran out. */
bool helpers_find_site(struct helpers *helpers, const struct call_stack *stack,
                       uint32_t *instruction);
void helpers_free(struct helpers *helpers);
