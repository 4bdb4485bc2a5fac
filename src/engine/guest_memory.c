/* Each page is first tried with a system call that fails with EFAULT. Catching the fault instead
 * would not work while the guest has SIGSEGV blocked. */
#include "engine/guest_memory.h"

#include <string.h>

enum { INVALID_HOW = -1 };

static bool page_is_readable(uint64_t address)
{
    /* The mask is read before `how` is refused. A null pointer would not be read at all. */
    uint64_t mask = round_down(address, PAGE) + sizeof mask;
    return sys(SYS_rt_sigprocmask, INVALID_HOW, mask, NULL, sizeof mask) == -EINVAL;
}

static bool byte_is_writable(uint64_t address)
{
    return sys(SYS_rt_sigpending, address, 1) == 0;
}

static bool holds_on_each_page(bool (*test)(uint64_t), uint64_t address, size_t bytes)
{
    uint64_t end = address + bytes;
    for (uint64_t at = address; at < end; at = round_down(at, PAGE) + PAGE)
        if (!test(at))
            return false;
    return end >= address;
}

bool guest_can_read(uint64_t address, size_t bytes)
{
    return holds_on_each_page(page_is_readable, address, bytes);
}

bool guest_can_write(uint64_t address, size_t bytes)
{
    return holds_on_each_page(byte_is_writable, address, bytes);
}

bool guest_read(void *into, uint64_t address, size_t bytes)
{
    return guest_can_read(address, bytes) && memcpy(into, (const void *)address, bytes);
}

bool guest_write(uint64_t address, const void *from, size_t bytes)
{
    if (!guest_can_write(address, bytes))
        return false;
    memcpy((void *)address, from, bytes);
    return true;
}

long guest_string_length(uint64_t address, size_t limit)
{
    size_t length = 0;
    while (length < limit) {
        if (!page_is_readable(address + length))
            return -EFAULT;
        size_t in_page = PAGE - (address + length) % PAGE;
        size_t found = strnlen((const char *)address + length, in_page);
        length += found;
        if (found < in_page)
            break;
    }
    return length < limit ? length : limit;
}
