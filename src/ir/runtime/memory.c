#include "ir/runtime/runtime.h"

enum { FIRST_MAP_ENTRIES = 256 };

struct map_entry {
    uint64_t first;
    uint32_t second, number;
};

static void *mapped_or_give_up(long result)
{
    if (result == -1)
        give_up("there is no memory left for the counters");
    return (void *)result;
}

/* A core dump would fill in every page of these large and sparse mappings. */
void *memory_map(void *address, size_t bytes, int fd, uint64_t offset)
{
    long flags = (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED) |
                 (address ? MAP_FIXED : 0);
    void *mapped = mapped_or_give_up(syscall(SYS_mmap, address, bytes, (long)PROT_READ | PROT_WRITE,
                                             flags, (long)fd, fd < 0 ? 0 : offset));
    syscall(SYS_madvise, mapped, bytes, (long)MADV_DONTDUMP);
    return mapped;
}

void *memory_grow(void *address, size_t bytes, size_t new_bytes)
{
    return mapped_or_give_up(syscall(SYS_mremap, address, bytes, new_bytes, (long)MREMAP_MAYMOVE));
}

void memory_unmap(void *address_or_null, size_t bytes)
{
    if (address_or_null)
        syscall(SYS_munmap, address_or_null, bytes);
}

void *list_extend(struct list *list, size_t bytes)
{
    if (!list->items)
        list->items = memory_map(NULL, list->room = GRAIN, -1, 0);
    for (; list->used + bytes > list->room; list->room *= 2)
        list->items = memory_grow(list->items, list->room, 2 * list->room);
    list->used += bytes;
    return list->items + list->used - bytes;
}

static struct map_entry *map_entry_for(const struct map *map, uint64_t first, uint32_t second)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    for (uint64_t at = (first * golden + second) * golden >> 32;; at++) {
        struct map_entry *entry = &map->entries[at & (map->room - 1)];
        if (!entry->number || (entry->first == first && entry->second == second))
            return entry;
    }
}

static void map_double(struct map *map)
{
    struct map old = *map;
    map->room = old.room ? 2 * old.room : FIRST_MAP_ENTRIES;
    map->entries = memory_map(NULL, map->room * sizeof *map->entries, -1, 0);
    for (size_t i = 0; i < old.room; i++)
        if (old.entries[i].number)
            *map_entry_for(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
    map_free(&old);
}

uint32_t *map_slot(struct map *map, uint64_t first, uint32_t second)
{
    if (2 * map->count >= map->room)
        map_double(map);
    struct map_entry *entry = map_entry_for(map, first, second);
    map->count += !entry->number;
    entry->first = first;
    entry->second = second;
    return &entry->number;
}

void map_free(struct map *map)
{
    memory_unmap(map->entries, map->room * sizeof *map->entries);
    *map = (struct map){0};
}

void window_open(struct window *window, int fd, uint64_t offset, uint64_t file_bytes)
{
    offset = (offset + GRAIN - 1) / GRAIN * GRAIN;
    *window = (struct window){memory_map(window->spare, GRAIN, fd, offset), offset, file_bytes};
}

/* A mapping that grows shows more of its file, and its last grain is kept for the next time. */
void *window_take(struct window *window, void *address, size_t bytes, uint64_t *offset)
{
    if (window->offset + bytes + GRAIN > window->file_bytes)
        give_up("the file size limit (ulimit -f) leaves too little shared memory");
    char *piece = memory_grow(window->spare, GRAIN, bytes + GRAIN);
    *offset = window->offset;
    window->spare = piece + bytes;
    window->offset += bytes;
    if (!address)
        return piece;
    return mapped_or_give_up(
        syscall(SYS_mremap, piece, bytes, bytes, (long)MREMAP_MAYMOVE | MREMAP_FIXED, address));
}
