/* The machine code of an ELF file in memory, which must outlast this. All zeros is closed. */
#pragma once

#include "base/array.h"
#include "throughput/model/model.h"

#include <gelf.h>

struct code_section {
    const uint8_t *bytes; /* NULL unless the section is code */
    uint8_t *relocated;   /* the same, if they are a copy */
    uint64_t address, size;
};

struct code_symbol {
    const char *name;
    size_t section;
    uint64_t offset, size;
    bool is_function; /* by its type, or because it is global */
};

struct elf_code {
    Elf *elf;
    enum uarch_isa isa;
    bool is_object;
    ARRAY(struct code_section) sections; /* by index */
    ARRAY(struct code_symbol) symbols;   /* those in code, by section and offset */
};

/*
 * An object's code is relocated as if each variable had an address of its own. Otherwise all would
 * lie at 0, and a load from one would seem to read a store to another.
 */
int elf_code_open(struct elf_code *code, const void *data, size_t size, const char *name,
                  struct error *error);
void elf_code_close(struct elf_code *code);
