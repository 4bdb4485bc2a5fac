#include "analysis/cache/log_pool.h"

#include <stdbool.h>

/* Slabs double in size, so that a thread with few lines takes little. */
enum { MOST_POOLED = 1 << 17, LEAST_SLAB = 1 << 17, MOST_DOUBLINGS = 6, ALIGNMENT = 16 };

struct log_slab {
    char *bytes;
};

static size_t slab_bytes(size_t number)
{
    return (size_t)LEAST_SLAB << (number < MOST_DOUBLINGS ? number : MOST_DOUBLINGS);
}

static void **unused_of(struct log_pool *pool, size_t bytes)
{
    return &pool->unused[31 - __builtin_clz((unsigned)bytes)];
}

static bool add_slab(struct log_pool *pool, struct budget *budget)
{
    size_t bytes = slab_bytes(pool->slab_count);
    char *slab = table_reserve(budget, &pool->slabs, pool->slab_count + 1)
                     ? budget_take(budget, bytes)
                     : NULL;
    if (!slab)
        return false;
    pool->spare = pool->slabs.items[pool->slab_count++].bytes = slab;
    pool->spare_bytes = bytes;
    return true;
}

void *log_pool_take(struct log_pool *pool, struct budget *budget, size_t bytes)
{
    if (bytes > MOST_POOLED)
        return budget_take(budget, bytes);
    void **unused = unused_of(pool, bytes), *block = *unused;
    if (block) {
        *unused = *(void **)block;
        return block;
    }
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > pool->spare_bytes && !add_slab(pool, budget))
        return NULL;
    pool->spare += bytes;
    pool->spare_bytes -= bytes;
    return pool->spare - bytes;
}

void log_pool_give_back(struct log_pool *pool, struct budget *budget, void *block, size_t bytes)
{
    if (!block || bytes > MOST_POOLED) {
        budget_give_back(budget, block, bytes);
        return;
    }
    void **unused = unused_of(pool, bytes);
    *(void **)block = *unused;
    *unused = block;
}

void log_pool_free(struct log_pool *pool, struct budget *budget)
{
    for (size_t i = 0; i < pool->slab_count; i++)
        budget_give_back(budget, pool->slabs.items[i].bytes, slab_bytes(i));
    table_free(budget, &pool->slabs);
    *pool = (struct log_pool){0};
}
