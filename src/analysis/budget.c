/* Small blocks come from the heap. Large ones are mapped, so that their pages are zero without
 * being touched, and they grow without being copied. A block's size tells which kind it is. */
#include "analysis/budget.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, LEAST_MAPPED = 128 << 10, HUGE_PAGE = 2 << 20, LEAST_TABLE_BYTES = 256 };

enum { LEAST_HEADROOM = 32 << 20, HEADROOM_SHARE = 8, HEADROOM_STEP = 1 << 20 };

/* The system may refuse memory before the limit is reached. Analyses must stop early enough for
 * their findings to be collected and written, which takes more the more they hold. */
static bool leaves_headroom(size_t used, size_t added)
{
    size_t total = used + added, bytes;
    if (total / HEADROOM_STEP == used / HEADROOM_STEP)
        return true;
    if (__builtin_add_overflow(added, LEAST_HEADROOM + total / HEADROOM_SHARE, &bytes))
        return false;
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

static bool charge(struct budget *budget, size_t bytes)
{
    size_t used = atomic_load(&budget->used);
    do {
        if (bytes > budget->limit || used > budget->limit - bytes || !leaves_headroom(used, bytes))
            return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + bytes));
    return true;
}

static void *prefer_huge_pages(void *block, size_t bytes)
{
    if (block == MAP_FAILED)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

static void *allocate(size_t bytes)
{
    if (bytes >= LEAST_MAPPED)
        return prefer_huge_pages(
            mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
    void *block;
    return posix_memalign(&block, ALIGNMENT, bytes ? bytes : 1) ? NULL : memset(block, 0, bytes);
}

static void release(void *block, size_t bytes)
{
    if (bytes >= LEAST_MAPPED)
        munmap(block, bytes);
    else
        free(block);
}

static void *reallocate(void *block, size_t bytes, size_t new_bytes)
{
    if (bytes >= LEAST_MAPPED)
        return prefer_huge_pages(mremap(block, bytes, new_bytes, MREMAP_MAYMOVE), new_bytes);
    void *grown = allocate(new_bytes);
    if (grown && block) {
        memcpy(grown, block, bytes);
        release(block, bytes);
    }
    return grown;
}

void *budget_take(struct budget *budget, size_t bytes)
{
    return budget_grow(budget, NULL, 0, bytes);
}

void *budget_grow(struct budget *budget, void *block, size_t bytes, size_t new_bytes)
{
    if (!block)
        bytes = 0;
    else if (new_bytes <= bytes)
        return block;
    if (!charge(budget, new_bytes - bytes))
        return NULL;
    void *grown = reallocate(block, bytes, new_bytes);
    if (!grown)
        atomic_fetch_sub(&budget->used, new_bytes - bytes);
    return grown;
}

void budget_give_back(struct budget *budget, void *block, size_t bytes)
{
    if (!block)
        return;
    release(block, bytes);
    atomic_fetch_sub(&budget->used, bytes);
}

bool table_reserve_untyped(struct budget *budget, void *items_pointer, size_t *capacity,
                           size_t item_size, size_t count)
{
    if (count > SIZE_MAX / 2 / item_size)
        return false;
    size_t room = *capacity ? 2 * *capacity : LEAST_TABLE_BYTES / item_size;
    if (room < count)
        room = count;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = budget_grow(budget, items, *capacity * item_size, room * item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = room;
    return true;
}
