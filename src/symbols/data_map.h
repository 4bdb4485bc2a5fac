/* Which variable, or else which section, each address of a loaded file belongs to. */
#pragma once

#include "symbols/string_pool.h"
#include "symbols/symbol_table.h"
#include "symbols/symbols.h"

struct data_symbol {
    uint64_t address, size;
    const char *text;
    uint32_t obscurity; /* of aliases, the one with the least names the variable */
};

/* All zeros is a map that is not built yet. */
struct data_map {
    const struct elf_file *file;
    ARRAY(struct data_symbol) symbols;
    struct range_map variables, sections;
};

/* `full` may be a debug file's table. Keeps `file` and the names. False if memory runs out. */
bool data_map_build(struct data_map *map, const struct elf_file *file,
                    const struct symbol_table *full, const struct symbol_table *dynamic);
void data_map_free(struct data_map *map);

/* False if memory runs out. */
bool data_map_find(const struct data_map *map, uint64_t address, struct string_pool *strings,
                   struct symbols_data *data);
