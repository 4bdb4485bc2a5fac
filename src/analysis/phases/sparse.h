/* Counts by number, with a list of those that are not 0, in the order in which they came. So
 * reading or clearing them costs nothing for the others. All zeros is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "analysis/budget.h"

struct sparse {
    TABLE(uint64_t) counts;
    TABLE(uint32_t) used;
    size_t used_count;
};

/* For the numbers below `count`. False if memory ran out. */
static inline bool sparse_reserve(struct sparse *sparse, struct budget *budget, size_t count)
{
    return table_reserve(budget, &sparse->counts, count + 1) &&
           table_reserve(budget, &sparse->used, count + 1);
}

static inline void sparse_free(struct sparse *sparse, struct budget *budget)
{
    table_free(budget, &sparse->counts);
    table_free(budget, &sparse->used);
}

/* `amount` is not 0. A local copy of `sparse` stays in registers. */
static inline void sparse_add(struct sparse *sparse, uint32_t number, uint64_t amount)
{
    uint64_t old = sparse->counts.items[number];
    sparse->counts.items[number] = old + amount;
    if (__builtin_expect(old == 0, 0))
        sparse->used.items[sparse->used_count++] = number;
}

static inline void sparse_clear(struct sparse *sparse)
{
    for (size_t i = 0, count = sparse->used_count; i < count; i++)
        sparse->counts.items[sparse->used.items[i]] = 0;
    sparse->used_count = 0;
}

static inline uint64_t sparse_total(const struct sparse *sparse)
{
    uint64_t total = 0;
    for (size_t i = 0; i < sparse->used_count; i++)
        total += sparse->counts.items[sparse->used.items[i]];
    return total;
}
