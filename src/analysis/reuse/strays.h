/* The stamps of lines that lie too far apart to be worth a leaf: a hash table of at most 24 bytes a
 * line. It is cut into shards that are resized one at a time, so that a resize adds little. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/budget.h"

enum { STRAY_SHARD_BITS = 6, STRAY_SHARDS = 1 << STRAY_SHARD_BITS };
enum { STRAY_FREE = 0, STRAY_REMOVED = 1 }; /* no stamp is as low as these */

struct stray {
    uint64_t line;
    uint32_t stamp;
} __attribute__((packed, aligned(4)));

struct stray_shard {
    struct stray *items;
    uint32_t capacity;
    uint32_t count, used; /* without and with those that are removed */
};

/* All zeros is empty. */
struct strays {
    struct stray_shard shards[STRAY_SHARDS];
    size_t count;
};

void reuse_strays_prefetch(struct strays *strays, uint64_t line);
/* Gives the line a stamp, and tells the one it had, or 0. False if memory ran out. */
bool reuse_strays_swap(struct strays *strays, struct budget *budget, uint64_t line, uint32_t stamp,
                       uint32_t *previous);
/* Returns the stamp that the line had, or 0. */
uint32_t reuse_strays_remove(struct strays *strays, struct budget *budget, uint64_t line);
void reuse_strays_free(struct strays *strays, struct budget *budget);
