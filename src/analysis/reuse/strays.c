#include "analysis/reuse/strays.h"

static uint64_t hash_of(uint64_t line)
{
    uint64_t hash = (line ^ line >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static struct stray_shard *shard_of(struct strays *strays, uint64_t line)
{
    return &strays->shards[hash_of(line) >> (64 - STRAY_SHARD_BITS)];
}

static size_t home_of(const struct stray_shard *shard, uint64_t line)
{
    return (hash_of(line) << STRAY_SHARD_BITS >> 32) * shard->capacity >> 32;
}

/* A probe often runs on into the next cache line. */
void reuse_strays_prefetch(struct strays *strays, uint64_t line)
{
    const struct stray_shard *shard = shard_of(strays, line);
    const uintptr_t home = (uintptr_t)shard->items + home_of(shard, line) * sizeof *shard->items;
    __builtin_prefetch((const void *)home);
    __builtin_prefetch((const void *)(home + 64));
}

/* The line's item, or the free one where it belongs. */
static struct stray *probe(const struct stray_shard *shard, uint64_t line)
{
    struct stray *end = shard->items + shard->capacity, *at = shard->items + home_of(shard, line);
    while (at->stamp != STRAY_FREE && at->line != line)
        at = at + 1 == end ? shard->items : at + 1;
    return at;
}

static void free_shard(struct stray_shard *shard, struct budget *budget)
{
    budget_give_back(budget, shard->items, shard->capacity * sizeof *shard->items);
}

/* Leaves the shard five eighths full. */
static bool refit(struct stray_shard *shard, struct budget *budget)
{
    struct stray_shard fitted = {.capacity = (uint64_t)shard->count * 8 / 5 + 16,
                                 .count = shard->count,
                                 .used = shard->count};
    fitted.items = budget_take(budget, fitted.capacity * sizeof *fitted.items);
    if (!fitted.items)
        return false;
    for (size_t i = 0; i < shard->capacity; i++)
        if (shard->items[i].stamp > STRAY_REMOVED)
            *probe(&fitted, shard->items[i].line) = shard->items[i];
    free_shard(shard, budget);
    *shard = fitted;
    return true;
}

bool reuse_strays_swap(struct strays *strays, struct budget *budget, uint64_t line, uint32_t stamp,
                       uint32_t *previous)
{
    struct stray_shard *shard = shard_of(strays, line);
    if (shard->used >= shard->capacity - shard->capacity / 5 && !refit(shard, budget))
        return false;
    struct stray *stray = probe(shard, line);
    bool is_new = stray->stamp <= STRAY_REMOVED;
    *previous = is_new ? 0 : stray->stamp;
    shard->used += stray->stamp == STRAY_FREE;
    shard->count += is_new;
    strays->count += is_new;
    *stray = (struct stray){line, stamp};
    return true;
}

uint32_t reuse_strays_remove(struct strays *strays, struct budget *budget, uint64_t line)
{
    struct stray_shard *shard = shard_of(strays, line);
    struct stray *stray = shard->count ? probe(shard, line) : NULL;
    if (!stray || stray->stamp <= STRAY_REMOVED)
        return 0;
    uint32_t stamp = stray->stamp;
    stray->stamp = STRAY_REMOVED;
    shard->count--;
    strays->count--;
    if (shard->count + 32 < shard->capacity / 2)
        refit(shard, budget); /* if it fails, the shard is merely too large */
    return stamp;
}

void reuse_strays_free(struct strays *strays, struct budget *budget)
{
    for (size_t i = 0; i < STRAY_SHARDS; i++)
        free_shard(&strays->shards[i], budget);
    *strays = (struct strays){0};
}
