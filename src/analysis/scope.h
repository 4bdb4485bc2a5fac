/* Which part of a run the user wants counted. Every analysis asks here. */
#pragma once

#include "profile/profile.h"

struct pattern {
    char *text; /* a shell wildcard */
    bool has_matched;
};

typedef ARRAY(struct pattern) pattern_list;

/* All zeros selects everything. */
struct scope {
    pattern_list include_functions, exclude_functions, include_modules, exclude_modules;
    pattern_list regions;          /* if there are any, only what runs inside one is counted */
    pattern_list function_regions; /* functions that are regions, named by their pattern */
    bool wants_all_lines;          /* even in system libraries that barely ran */
};

bool scope_add(pattern_list *list, const char *text, size_t length);
void scope_free(struct scope *scope);

/* Code is counted if it matches an include (or there are none) and no exclude. */
bool scope_has_code(struct scope *scope, const char *module_path, const char *name,
                    const char *symbol_or_null);
/* Whether the name is one of `regions`. This alone is safe on several threads. */
bool scope_names_region(const struct scope *scope, const char *name);
bool scope_has_region(struct scope *scope, const struct profile *profile, int32_t region);

/* Adds a note for each pattern that has matched nothing, since that is usually a typing error. */
bool scope_note_unmatched(const struct scope *scope, profile_strings *notes);
