/* The ELF files that the user says were loaded, and where. */
#pragma once

#include <libelf.h>

#include "analysis/modules.h"
#include "base/array.h"

enum { BINARY_PAGE = 4096 };
#define ANY_BINARY SIZE_MAX

struct binary {
    char *path;
    size_t module;
    Elf *elf;
    uint64_t start, end;  /* of its code in memory */
    uint64_t lowest_page; /* by its own addresses */
    bool is_x86_64;
    bool may_be_elsewhere; /* it is position-independent, and no load address was given */
};

/* An executable segment, in memory. */
struct binary_code {
    uint64_t address, size, offset;
    const uint8_t *bytes;
    size_t binary;
};

/* All zeros has none. */
struct binaries {
    ARRAY(struct binary) all;
    ARRAY(struct binary_code) code;
};

int binaries_add(struct binaries *binaries, struct modules *modules, const char *path,
                 uint64_t load_address, struct error *error);
void binaries_free(struct binaries *binaries);

/* NULL if the address is not in that binary. Those that may be elsewhere can overlap; ANY_BINARY
 * gives one of them, the first, only if no other holds the address. */
const struct binary_code *binaries_code_at(const struct binaries *binaries, size_t binary,
                                           uint64_t address);
struct place binaries_place(const struct binaries *binaries, uint64_t address);
