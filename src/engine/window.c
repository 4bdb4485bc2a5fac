#include "engine/window.h"

#include <sys/mman.h>

#include "engine/engine.h"
#include "engine/zone.h"

void *window_map(void *address, int fd, uint64_t offset, size_t bytes)
{
    int sharing = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    if (sys_failed(ZONE_SYS(SYS_mmap, address, bytes, PROT_READ | PROT_WRITE, sharing | MAP_FIXED,
                            fd, offset)))
        engine_stop("the engine ran out of memory");
    return address;
}

void window_grow(void *window, size_t bytes, size_t new_bytes)
{
    if (sys_failed(ZONE_SYS(SYS_mremap, window, bytes, new_bytes, 0)))
        engine_stop("the engine ran out of memory");
}

static void move(void *from, size_t bytes, void *to)
{
    if (sys_failed(ZONE_SYS(SYS_mremap, from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to)))
        engine_stop("the engine ran out of memory");
}

void window_stop_for_lack_of_room(void)
{
    engine_stop("the file size limit (ulimit -f) leaves too little shared memory for the counters");
}

uint64_t window_hand_out(struct spare_window *spare, void *address, size_t bytes)
{
    if (spare->offset + bytes + PAGE > spare->file_bytes)
        window_stop_for_lack_of_room();
    window_grow(spare->page, PAGE, bytes + PAGE);
    move(spare->page, bytes, address);
    move(spare->page + bytes, PAGE, spare->page);
    spare->offset += bytes;
    return spare->offset - bytes;
}
