/* The lines that one access touches, in rising order. */
#pragma once

#include "stream/trace.h"

struct cache_lines {
    uint64_t address, active;
    uint32_t size, offset; /* the next line starts at this byte of the access, or before it */
    unsigned line_bits;
};

/* `active` is 0 unless the access has holes. */
static inline struct cache_lines cache_lines_of(uint64_t address, uint32_t shape, uint64_t active,
                                                unsigned line_bits)
{
    return (struct cache_lines){address, active, shape_size(shape), 0, line_bits};
}

/* Gives the next line's number, or returns false. */
static inline bool cache_lines_next(struct cache_lines *walk, uint64_t *line)
{
    if (walk->offset >= walk->size)
        return false;
    if (walk->active) /* its last byte is active */
        walk->offset += __builtin_ctzll(walk->active >> walk->offset);
    *line = (walk->address + walk->offset) >> walk->line_bits;
    walk->offset = ((*line + 1) << walk->line_bits) - walk->address;
    return true;
}
