/* The distances of the touches that are made under each of the program's tags (NOTICE_CATEGORY). */
#pragma once

#include "analysis/address_map.h"
#include "base/intern.h"
#include "profile/findings.h"

struct reuse_tagged {
    uint32_t tag; /* the present thread's, plus one; or 0 */
    struct intern names;
    struct address_map touches; /* by tag and distance */
};

/* `tagged` must be all zeros. */
void reuse_tagged_init(struct reuse_tagged *tagged, struct budget *budget);
void reuse_tagged_free(struct reuse_tagged *tagged);

/* These return false if memory ran out. `name` may be NULL. */
bool reuse_tagged_choose(struct reuse_tagged *tagged, const char *name);
bool reuse_tagged_add(struct reuse_tagged *tagged, const uint32_t *distances, size_t count);

int reuse_tagged_store(const struct reuse_tagged *tagged, struct findings *findings,
                       struct error *error);
