/* The findings of --footprint. docs/footprint.md defines each column. */
#pragma once

#include "profile/finding_table.h"

/* n different counts take n^2 / 2 accesses of a byte, so this is far beyond any run. */
enum { FOOTPRINT_MOST_GROUPS = 1 << 26 };

/* One for each process. */
struct footprint {
    int32_t process;
    uint64_t unique_bytes;
    /* Packed pairs, by rising count: a count of accesses, less the one before; and how many bytes
     * had just that many. */
    struct blob byte_groups;
};

struct footprint_function {
    int32_t process;
    int32_t instruction;
    uint64_t unique_bytes;
};

/* The bytes that were accessed equally often. */
struct byte_group {
    uint64_t accesses, bytes;
};

extern const struct table footprints_table, footprint_functions_table;
extern const struct table *const footprint_tables[];
