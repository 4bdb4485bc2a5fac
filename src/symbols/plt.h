/* The stubs of an x86-64 file's procedure linkage tables, which have no symbols of their own. */
#pragma once

#include "symbols/symbol_table.h"

struct plt_stub {
    uint64_t start, end;
    const char *symbol; /* what it leads to, or NULL if that is for `resolver` to choose */
    uint64_t resolver;
};

typedef ARRAY(struct plt_stub) plt_stubs;

/* Both are false if memory runs out. */
bool plt_read(const struct elf_file *file, const struct symbol_table *dynamic, plt_stubs *stubs);
/* Fills in and finishes a map of the tables' whole extent. */
bool plt_add_tables(const struct elf_file *file, struct range_map *map);
