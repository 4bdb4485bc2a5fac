/* The functions that make and end data objects, which the engine watches for --objects. */
#pragma once

#include <stdint.h>

/* By where the size is among the arguments, and what comes back. */
enum allocator_kind {
    ALLOCATOR_SIZE,            /* (size, ...) */
    ALLOCATOR_COUNT_AND_SIZE,  /* (count, size) */
    ALLOCATOR_ALIGNED,         /* (alignment, size) */
    ALLOCATOR_THROUGH_POINTER, /* (&result, alignment, size) */
    ALLOCATOR_RESIZE,          /* (old, size) */
    ALLOCATOR_RESIZE_ARRAY,    /* (old, count, size) */
    ALLOCATOR_MAP,             /* (address, size, ...) */
    ALLOCATOR_REMAP,           /* (old, old size, size, ...) */
    ALLOCATOR_RELEASE,         /* (old, ...) */
};

struct allocator {
    const char *symbol, *name;
    enum allocator_kind kind;
};

extern const struct allocator allocators[];
extern const uint16_t allocator_count;
