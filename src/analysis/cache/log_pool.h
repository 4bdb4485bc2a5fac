/* Blocks of a few sizes, cut from large slabs. The sweep visits its many small logs at random, and
 * on the heap's small pages nearly every visit would miss the TLB. */
#pragma once

#include "analysis/budget.h"

enum { LOG_POOL_CLASSES = 32 };

/* All zeros is empty. */
struct log_pool {
    void *unused[LOG_POOL_CLASSES]; /* by the power of two of their size; each names the next */
    char *spare;                    /* the rest of the last slab */
    size_t spare_bytes, slab_count;
    TABLE(struct log_slab) slabs;
};

/* Sizes between the same two powers of two must be equal. The block is not zeroed. NULL if memory
 * ran out. */
void *log_pool_take(struct log_pool *pool, struct budget *budget, size_t bytes);
/* Accepts NULL. */
void log_pool_give_back(struct log_pool *pool, struct budget *budget, void *block, size_t bytes);
/* All blocks must have been given back. */
void log_pool_free(struct log_pool *pool, struct budget *budget);
