/* The findings of --reuse. docs/reuse.md describes them. */
#pragma once

#include "profile/finding_table.h"

/* Bucket 0 holds the distance 0, and bucket b the distances from 2^(b-1) to 2^b - 1. So a cache of
 * 2^n lines misses the buckets after the nth. The last is for first touches. */
enum { REUSE_BUCKETS = 40, REUSE_COLD_BUCKET = REUSE_BUCKETS - 1 };
enum { REUSE_MOST_LINE_BYTES = 1 << 30, REUSE_MOST_ROW_DISTANCES = 4096 };

static inline unsigned reuse_bucket(uint64_t distance)
{
    return 63 - __builtin_clzll(2 * distance + 1);
}

struct reuse_totals {
    uint64_t touches; /* exact, even if the buckets are estimates */
    uint64_t buckets[REUSE_BUCKETS];
};

enum reuse_accesses { REUSE_BOTH, REUSE_LOADS, REUSE_STORES };
/* By enum reuse_accesses; ends with NULL. */
extern const char *const reuse_access_names[];

/* One for each process. */
struct reuse_setting {
    int32_t process;
    uint64_t line_bytes;
    enum reuse_accesses accesses;
};

struct reuse_thread {
    int32_t process;
    int32_t thread;
    uint64_t touches;
    struct blob buckets;
};

/* With --phases: of the intervals that have this label, which may be -1. */
struct reuse_phase {
    int32_t process;
    int32_t phase;
    uint64_t touches;
    struct blob buckets;
};

struct reuse_site {
    int32_t process;
    int32_t instruction;
    bool is_store;
    struct blob buckets;
};

/* How often the distances first, first + step, ... occurred. Rows may overlap. */
struct reuse_distances {
    int32_t process;
    uint64_t first, step;
    uint64_t touches;   /* the sum of the counts */
    struct blob counts; /* packed, at most REUSE_MOST_ROW_DISTANCES */
};

extern const struct table reuse_settings_table, reuse_threads_table, reuse_phases_table;
extern const struct table reuse_sites_table, reuse_distances_table;
extern const struct table *const reuse_tables[];

/* A `buckets` blob is LEB128 numbers: the first touches, and the buckets up to the last in use. */
struct reuse_bucket_bytes {
    uint8_t bytes[10 * REUSE_BUCKETS];
};

struct blob reuse_buckets_encode(const uint64_t buckets[REUSE_BUCKETS],
                                 struct reuse_bucket_bytes *room);
/* False if the blob is damaged, or its sum passes 2^63. */
bool reuse_buckets_decode(struct blob blob, uint64_t buckets[REUSE_BUCKETS]);

/* Of a fully associative LRU cache of 2^line_bits lines, with the cold ones. */
uint64_t reuse_misses(const uint64_t buckets[REUSE_BUCKETS], unsigned line_bits);
uint64_t reuse_bucket_sum(const uint64_t buckets[REUSE_BUCKETS]);
