/* What --objects stores. docs/objects.md defines the columns. */
#pragma once

#include <string.h>

#include "profile/finding_table.h"

enum object_kind {
    OBJECT_NONE, /* stands for all memory that belongs to no object */
    OBJECT_HEAP,
    OBJECT_MAPPING,
    OBJECT_GLOBAL,
    OBJECT_SECTION,
    OBJECT_STACK,
    OBJECT_TAG,
    OBJECT_KINDS,
};

enum { OBJECT_MOST_LEVELS = 4, OBJECT_NEVER = -1 };

struct object_size {
    uint64_t allocations, resizes, bytes_allocated, peak_live_bytes, live_bytes;
};

/* Times, or OBJECT_NEVER. */
struct object_life {
    int64_t first_allocation, first_access, last_access, last_release;
};

struct object_row {
    int32_t process;
    enum object_kind kind;
    const char *name;    /* the allocator, symbol, section or tag; or NULL */
    int32_t instruction; /* the allocator's caller, or none */
    const char *module;  /* of a global or section; else NULL */
    uint64_t address;    /* in that module */
    uint64_t allocations, resizes, bytes_allocated, peak_live_bytes, live_bytes;
    int64_t first_allocation, first_access, last_access, last_release;
};

/* The loads, or the stores, of one instruction in one object. */
struct object_traffic_row {
    int32_t process;
    uint32_t object; /* its row, counted from 0 in the process */
    int32_t instruction;
    bool is_store;
    uint64_t accesses, bytes;
    uint64_t l1_misses, l2_misses, l3_misses, l4_misses;
};

struct object_setting_row {
    int32_t process;
    uint32_t cache_levels;
};

/* An allocation site is never put in such a file, if there is a choice. */
static inline bool is_system_header(const char *path)
{
    return strstr(path, "/usr/include/") || strstr(path, "/include/c++/");
}

extern const struct table object_settings_table, objects_table, object_traffic_table;
extern const struct table *const objects_tables[];
