/* The data objects of a process, with their sizes and lifetimes. An object is all the memory that
 * one allocation site, variable, section or tag stands for, or all stacks. */
#pragma once

#include "analysis/budget.h"
#include "base/intern.h"
#include "profile/tables_objects.h"
#include "stream/trace.h"

/* Objects are numbered from 1, so that 0 can mean "not known" and "memory ran out". */
enum { NO_OBJECT = 0, UNOWNED_OBJECT = 1 };

struct object_name {
    enum object_kind kind;
    uint32_t instruction;
    uint64_t address;
    const char *name, *module; /* either may be NULL */
};

struct object {
    enum object_kind kind;
    uint32_t instruction;
    uint64_t address;
    int32_t name, module, tag; /* among the catalog's texts, or -1 */
    uint32_t module_number;    /* of a global; the key ends before this */
    struct object_size size;
    struct object_life life;             /* but for `last_access`, which the traffic has */
    bool is_host;                        /* small blocks have been allocated inside it */
    uint64_t first_event, release_event; /* when it was made, and last released; or 0 */
};

enum { RECENT_SITES = 64 };

/* Set `budget`; the rest starts as zeros. */
struct catalog {
    struct budget *budget;
    uint32_t count;  /* one more than the highest number */
    uint64_t events; /* new objects and releases; records.c adds the accesses */
    TABLE(struct object) objects;
    struct intern keys, texts;
    struct recent_site {
        const char *allocator;
        uint32_t instruction, object;
    } recent_sites[RECENT_SITES];
};

/* Adds UNOWNED_OBJECT. False if memory ran out. */
bool catalog_start(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* These add the object if it is new, and copy its texts. */
uint32_t catalog_find(struct catalog *catalog, const struct object_name *name);
uint32_t catalog_find_site(struct catalog *catalog, enum object_kind kind,
                           const struct trace_notice *notice);
/* The object that differs from that one just in its tag. */
uint32_t catalog_find_tagged(struct catalog *catalog, uint32_t object, const char *tag);

/* NULL for -1. */
const char *catalog_text(const struct catalog *catalog, int32_t text);

void catalog_allocate(struct catalog *catalog, uint32_t object, uint64_t bytes, uint64_t time);
void catalog_resize(struct catalog *catalog, uint32_t object, uint64_t bytes, uint64_t new_bytes);
void catalog_release(struct catalog *catalog, uint32_t object, uint64_t bytes, uint64_t time);

/* As if the block had been allocated to `to` in the first place. */
void catalog_move(struct catalog *catalog, uint32_t from, uint32_t to, uint64_t bytes,
                  uint64_t time);

static inline void catalog_note_access(struct catalog *catalog, uint32_t object, uint64_t time)
{
    int64_t *first = &catalog->objects.items[object].life.first_access;
    if (time < (uint64_t)*first)
        *first = (int64_t)time;
}
