#include "symbols/scopes.h"

#include <dwarf.h>

/* Bounds the recursion on damaged input. */
enum { DEEPEST_NESTING = 400 };

struct walk {
    struct scopes *scopes;
    const struct range_map *code;
    bool types_hold_code;
};

struct position {
    int32_t scope;
    int depth;
    bool in_function;
};

bool add_live_range(struct range_map *map, const struct range_map *code, struct range range)
{
    struct range section;
    return range.start == 0 || !range_map_find(code, range.start, &section) ||
           range_map_add(map, range.start, range.end, range.value);
}

bool add_live_ranges(struct range_map *map, const struct range_map *code, Dwarf_Die *die,
                     uint64_t value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (!add_live_range(map, code, (struct range){start, end, value}))
            return false;
    return true;
}

/* Scopes are numbered from the outside in, so the inner one wins where two start together. */
static bool enter_scope(struct walk *walk, Dwarf_Die *die, int32_t caller, int32_t *entered)
{
    struct scopes *scopes = walk->scopes;
    size_t known_ranges = scopes->innermost.ranges.count;
    *entered = NO_SCOPE;
    if (!add_live_ranges(&scopes->innermost, walk->code, die, scopes->all.count))
        return false;
    if (scopes->innermost.ranges.count == known_ranges)
        return dwarf_tag(die) != DW_TAG_subprogram || array_push(&scopes->abstract, *die);
    *entered = (int32_t)scopes->all.count;
    return array_push(&scopes->all, (struct scope){.die = *die, .caller = caller});
}

static bool walk_children(struct walk *walk, Dwarf_Die *parent, struct position position);

static bool walk_entry(struct walk *walk, Dwarf_Die *die, struct position position)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        if (dwarf_hasattr(die, DW_AT_declaration) && !dwarf_haschildren(die))
            return true;
        position.in_function = true;
        return enter_scope(walk, die, NO_SCOPE, &position.scope) &&
               walk_children(walk, die, position);
    case DW_TAG_inlined_subroutine:
        return position.scope == NO_SCOPE ||
               (enter_scope(walk, die, position.scope, &position.scope) &&
                walk_children(walk, die, position));
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        /* gcc defines the members of lambdas and other local classes in place. */
        return !(position.in_function || walk->types_hold_code) ||
               walk_children(walk, die, position);
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
        return walk_children(walk, die, position);
    default:
        return true;
    }
}

static bool walk_children(struct walk *walk, Dwarf_Die *parent, struct position position)
{
    Dwarf_Die child;
    if (++position.depth > DEEPEST_NESTING || dwarf_child(parent, &child) != 0)
        return true;
    do {
        if (!walk_entry(walk, &child, position))
            return false;
    } while (dwarf_siblingof(&child, &child) == 0);
    return true;
}

bool scopes_read(struct scopes *scopes, Dwarf_Die *unit, const struct range_map *code)
{
    struct walk walk = {scopes, code, .types_hold_code = dwarf_srclang(unit) == DW_LANG_Rust};
    if (walk_children(&walk, unit, (struct position){.scope = NO_SCOPE}) &&
        range_map_finish(&scopes->innermost))
        return true;
    scopes_free(scopes);
    return false;
}

void scopes_free(struct scopes *scopes)
{
    array_free(&scopes->all);
    array_free(&scopes->abstract);
    range_map_free(&scopes->innermost);
}

struct scope *scopes_innermost(const struct scopes *scopes, uint64_t address)
{
    struct range range;
    return range_map_find(&scopes->innermost, address, &range) ? &scopes->all.items[range.value]
                                                               : NULL;
}

struct scope *scopes_caller(const struct scopes *scopes, const struct scope *scope)
{
    return scope->caller == NO_SCOPE ? NULL : &scopes->all.items[scope->caller];
}
