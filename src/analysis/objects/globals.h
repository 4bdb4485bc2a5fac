/* The objects that modules bring: their variables and sections. */
#pragma once

#include "analysis/objects/spans.h"
#include "analysis/resolver.h"

/* The whole span of the module that a NOTICE_MODULE is about, but for its age. False if that
 * cannot be known. `resolver` may be NULL. */
bool globals_span_of(struct resolver *resolver, const struct trace_notice *notice,
                     struct span *span);

/* The object at an address in the answer's module, or NO_OBJECT if memory ran out. Narrows the
 * answer to it. */
uint32_t globals_at(struct resolver *resolver, struct catalog *catalog, uint64_t address,
                    struct span_answer *answer);
