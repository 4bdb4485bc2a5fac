/* The stubs of an x86-64 file's procedure linkage tables, which have no symbols of their own. */
#pragma once

#include "symbols/symbol_table.h"

struct plt_stub {
    uint64_t start, end;
    const char *symbol; /* what it leads to, or NULL if that is for `resolver` to choose */
    uint64_t resolver;
};

typedef ARRAY(struct plt_stub) plt_stubs;

/* False if memory runs out. */
bool plt_read(const struct elf_file *file, const struct symbol_table *dynamic, plt_stubs *stubs);
