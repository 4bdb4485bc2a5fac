/* What --patterns found. docs/patterns.md defines each column. Sites are numbered from 0 in each
 * process, in the order of their rows. */
#pragma once

#include "profile/finding_table.h"

enum pattern_class { PATTERN_CONSTANT, PATTERN_CONTIGUOUS, PATTERN_STRIDED, PATTERN_IRREGULAR };

enum {
    PATTERN_CLASSES = PATTERN_IRREGULAR + 1,
    PATTERN_END_INDICES = 8,         /* kept from either end of every site's sequence */
    PATTERN_MOST_INDICES = 40000000, /* at 10.5 bytes each, they still fit a blob */
    PATTERN_MOST_SITES = 1000,
};

struct pattern_process {
    int32_t process;
    uint64_t stack_accesses;
    uint32_t site_limit, index_limit;
};

struct pattern_site {
    int32_t process;
    int32_t instruction;
    bool is_store;
    enum pattern_class kind;
    bool is_unrolled;
    uint32_t element_bytes;
    uint64_t accesses;
    const char *first_indices, *last_indices; /* JSON arrays, if it is strided or irregular */
};

/* A bin of a site's histogram: strides from `least` to `most` bytes that no narrower bin has. */
struct pattern_stride {
    int32_t process;
    uint32_t site;
    int64_t least, most;
    uint64_t count;
};

struct pattern_sequence {
    int32_t process;
    uint32_t site;
    uint64_t skipped; /* the site's accesses before the first that is kept */
    uint32_t length;
    uint64_t first_address;
    /* profile/packed.h: the signed strides in bytes. One that comes twice in a row is followed by
     * how many more times it comes. */
    struct blob runs;
};

extern const struct table pattern_processes_table, pattern_sites_table, pattern_strides_table,
    pattern_sequences_table;
extern const struct table *const patterns_tables[];

static inline bool pattern_is_ranked(enum pattern_class kind)
{
    return kind == PATTERN_STRIDED || kind == PATTERN_IRREGULAR;
}
