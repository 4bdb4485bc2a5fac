/* Finds the x86-64 instructions that call OpenMP bodies or take their addresses. That is the only
 * link from a body to its function where the symbol does not give one (clang before 17). */
#pragma once

#include "symbols/code_map.h"

struct reference {
    uint32_t body, referrer; /* routines */
    uint64_t place;          /* an address in the instruction */
};

typedef ARRAY(struct reference) references;

/* For every unclaimed body, sorted by body. False if memory runs out. */
bool references_find(const struct code_map *map, references *found);
/* The first reference to `body`, and how many there are. */
const struct reference *references_to(const references *all, uint32_t body, size_t *count);
