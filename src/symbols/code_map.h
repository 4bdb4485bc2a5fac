/* Divides a file's code into routines: the stretches that one symbol and its aliases name. */
#pragma once

#include "symbols/symbol_name.h"
#include "symbols/symbol_table.h"

enum { WHOLE_PROGRAM = 0 };

struct code_symbol {
    uint64_t address, size;
    const char *text;
    struct symbol_name name;
    uint32_t source; /* numbers the source file that it is private to, or WHOLE_PROGRAM */
    uint32_t index;  /* in its table */
    uint8_t type, binding;
    bool is_stub;
};

struct routine {
    uint64_t start, end;
    uint32_t first_symbol, symbol_count; /* the best known name comes first */
    bool is_resolver;
};

struct code_map {
    const struct elf_file *file;
    ARRAY(struct code_symbol) symbols;
    ARRAY(struct routine) routines;
    struct range_map named;   /* to routines */
    struct range_map unwound; /* from .eh_frame */
    struct range_map linkage; /* the procedure linkage tables */
    bool has_fortran_sources, has_other_sources;
};

/* `full` may be a debug file's table. Keeps `file`. False if memory runs out. */
bool code_map_build(struct code_map *map, const struct elf_file *file,
                    const struct symbol_table *full, const struct symbol_table *dynamic);
void code_map_free(struct code_map *map);

/* Gives the piece of code around `address`. If a routine holds it, returns true and the routine's
 * number is the piece's value. */
bool code_map_find(const struct code_map *map, uint64_t address, struct range *piece);

static inline const struct code_symbol *code_map_symbol(const struct code_map *map, size_t routine)
{
    return &map->symbols.items[map->routines.items[routine].first_symbol];
}
