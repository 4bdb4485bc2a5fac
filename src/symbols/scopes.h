/* An index, by address, of the functions and inlined calls of one compile unit. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/range_map.h"

enum { NO_SCOPE = -1 };

struct scope {
    Dwarf_Die die;
    int32_t caller; /* the scope that it was inlined into, or NO_SCOPE for a function */
    /* Left for the user to fill in, when first asked for. */
    bool is_described;
    const char *name, *call_file;
    uint32_t call_line;
};

struct scopes {
    ARRAY(struct scope) all;
    ARRAY(Dwarf_Die) abstract; /* functions with no code of their own, such as inlined ones */
    struct range_map innermost;
};

/* `code` tells live functions from those that the linker discarded. False if memory runs out. */
bool scopes_read(struct scopes *scopes, Dwarf_Die *unit, const struct range_map *code);
void scopes_free(struct scopes *scopes);

/* Each is NULL if there is none. */
struct scope *scopes_innermost(const struct scopes *scopes, uint64_t address);
struct scope *scopes_caller(const struct scopes *scopes, const struct scope *scope);

/* Adds the range unless it is of discarded code. False if memory runs out. */
bool add_live_range(struct range_map *map, const struct range_map *code, struct range range);
bool add_live_ranges(struct range_map *map, const struct range_map *code, Dwarf_Die *die,
                     uint64_t value);
