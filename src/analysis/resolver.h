/* What analyses ask of symbols while the program runs. Safe on several threads. */
#pragma once

#include "analysis/modules.h"
#include "analysis/scope.h"

struct resolver;

/* Both arguments must outlast it. NULL if memory ran out. */
struct resolver *resolver_create(struct modules *modules, struct scope *scope);
void resolver_destroy(struct resolver *resolver);

/* Whether the scope leaves any code out. */
bool resolver_filters(const struct resolver *resolver);

struct resolved_code {
    struct place function; /* the same for all pieces of one function, and for no other */
    uint64_t end;          /* the same answer holds up to this offset, but for `is_entry` */
    bool is_entry;         /* a jump here from another function is a call */
    bool is_in_scope;
};

int resolver_code_at(struct resolver *resolver, struct place place, struct resolved_code *code,
                     struct error *error);

/* Calls `use` with the module's symbols, loaded, while no other thread has them, and returns its
 * result. Does nothing for a module that has none. */
int resolver_with_symbols(struct resolver *resolver, size_t module,
                          int (*use)(void *context, struct symbols *symbols, const char *path),
                          void *context, struct error *error);
