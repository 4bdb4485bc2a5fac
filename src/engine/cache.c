#include "engine/cache.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "engine/engine.h"

enum {
    STEP = 256 * KIB,
    FRAGMENT_ROOM = 128 * KIB, /* 256 instructions, each with the longest annotation */
    SHARE_OF_ADDRESS_LIMIT = 8,
};

struct cache cache;
static _Atomic bool is_limited;

/* A quarter of the cache: the hot area gets two. */
static size_t quarter_bytes(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    sys(SYS_getrlimit, RLIMIT_AS, &limit);
    is_limited = limit.rlim_cur != RLIM_INFINITY;
    size_t bytes = limit.rlim_cur / SHARE_OF_ADDRESS_LIMIT;
    return round_up((bytes < GIB ? bytes : GIB) / 4, MIB);
}

static struct area area_at(uint8_t *start, size_t bytes)
{
    return (struct area){.at = start, .start = start, .usable_end = start, .end = start + bytes};
}

void cache_init(void)
{
    size_t quarter = quarter_bytes();
    long start = sys(SYS_mmap, NULL, 4 * quarter, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (sys_failed(start))
        engine_stop("the engine ran out of memory");
    cache.hot = area_at((uint8_t *)start, 2 * quarter);
    cache.cold = area_at(cache.hot.end, quarter);
    cache.data = area_at(cache.cold.end, quarter);
}

static void make_usable(struct area *area, size_t bytes, int protection)
{
    if (area->at + bytes <= area->usable_end)
        return;
    size_t added = round_up(area->at + bytes - area->usable_end, STEP);
    if (area->usable_end + added > area->end)
        engine_stop("the code cache is full after %zu MiB of translated code",
                    (size_t)(cache.hot.at - cache.hot.start) / MIB);
    long result = sys(SYS_mprotect, area->usable_end, added, protection);
    if (result)
        engine_stop(result == -ENOMEM
                        ? "the engine ran out of memory"
                        : "this system forbids memory that is writable and executable");
    area->usable_end += added;
}

void cache_make_room(void)
{
    make_usable(&cache.hot, FRAGMENT_ROOM, PROT_READ | PROT_WRITE | PROT_EXEC);
    make_usable(&cache.cold, FRAGMENT_ROOM, PROT_READ | PROT_WRITE | PROT_EXEC);
}

void *cache_allocate_data(size_t bytes)
{
    uint8_t *data = (uint8_t *)round_up((uint64_t)cache.data.at, bytes);
    make_usable(&cache.data, data + bytes - cache.data.at, PROT_READ | PROT_WRITE);
    cache.data.at = data + bytes;
    return data;
}

static void shrink(struct area *area, size_t room)
{
    if (room >= (size_t)(area->end - area->usable_end))
        return;
    uint8_t *end = area->usable_end + room;
    sys(SYS_munmap, end, area->end - end);
    area->end = end;
}

void cache_fit_address_limit(void)
{
    size_t quarter = quarter_bytes();
    shrink(&cache.hot, 2 * quarter);
    shrink(&cache.cold, quarter);
    shrink(&cache.data, quarter);
}

bool cache_is_limited(void)
{
    return is_limited;
}

static size_t unused_bytes(const struct area *area)
{
    return area->end - area->usable_end;
}

bool cache_give_back(size_t kept_bytes)
{
    struct area *area =
        unused_bytes(&cache.cold) > unused_bytes(&cache.data) ? &cache.cold : &cache.data;
    if (unused_bytes(&cache.hot) > 2 * unused_bytes(area))
        area = &cache.hot;
    if (unused_bytes(area) < STEP ||
        unused_bytes(&cache.hot) + unused_bytes(&cache.cold) + unused_bytes(&cache.data) <=
            kept_bytes)
        return false;
    shrink(area, unused_bytes(area) - STEP);
    return true;
}

static bool area_overlaps(const struct area *area, uint64_t start, uint64_t end)
{
    return start < (uint64_t)area->end && end > (uint64_t)area->start;
}

bool cache_holds_code(const uint8_t *address)
{
    uint64_t at = (uint64_t)address;
    return area_overlaps(&cache.hot, at, at + 1) || area_overlaps(&cache.cold, at, at + 1);
}

bool cache_overlaps(uint64_t start, uint64_t end)
{
    return area_overlaps(&cache.hot, start, end) || area_overlaps(&cache.cold, start, end) ||
           area_overlaps(&cache.data, start, end);
}
