/* The memory that all of a run's analyses may take together. Linux rarely refuses memory, and
 * kills a process instead, so the limit is kept here. Safe on several threads. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

struct budget {
    size_t limit;
    _Atomic size_t used;
};

/* Half of what the machine, the control group and `ulimit -v` allow. */
size_t budget_default_limit(void);

/* Zeroed and aligned to 64 bytes; large blocks are on huge pages where possible. NULL if the budget
 * or the memory has run out. */
void *budget_take(struct budget *budget, size_t bytes);
/* Grows a block, or NULL for none, and zeroes the new part. On failure the old block stays. */
void *budget_grow(struct budget *budget, void *block, size_t bytes, size_t new_bytes);
/* Accepts NULL. */
void budget_give_back(struct budget *budget, void *block, size_t bytes);

/* A zeroed table that is indexed by a number that grows, such as a site's. All zeros is empty. */
#define TABLE(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t capacity;                                                                           \
    }

/* Makes room for `count` items, growing geometrically. False if memory ran out. */
#define table_reserve(budget, table, count)                                                        \
    ((count) <= (table)->capacity ||                                                               \
     table_reserve_untyped(budget, &(table)->items, &(table)->capacity, sizeof *(table)->items,    \
                           count))
#define table_free(budget, table)                                                                  \
    budget_give_back(budget, (table)->items, (table)->capacity * sizeof *(table)->items)

_Bool table_reserve_untyped(struct budget *budget, void *items_pointer, size_t *capacity,
                            size_t item_size, size_t count);
