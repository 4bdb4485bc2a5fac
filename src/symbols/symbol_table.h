/* The raw symbol tables of an ELF file. A table that is missing or damaged is empty. */
#pragma once

#include "symbols/elf_file.h"

struct symbol_table {
    Elf_Data *entries;
    size_t count;
    const char *names;
    size_t names_size;
};

struct symbol_table symbol_table_full(const struct elf_file *file);
/* Also found in a file without section headers. */
struct symbol_table symbol_table_dynamic(const struct elf_file *file);

/* Fills in an entry and returns its name, or NULL if either is out of bounds. */
const char *symbol_table_get(const struct symbol_table *table, size_t index, GElf_Sym *entry);

/* Whether the entry defines a function, or is a label in the code of `file`. */
bool symbol_is_code(const struct elf_file *file, const GElf_Sym *entry);
