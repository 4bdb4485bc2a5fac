/* The calls that change the guest's address space. Each is made and mirrored (mappings.h) under the
 * engine lock, so that no thread translates from a half-known state. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "engine/cache.h"
#include "engine/engine.h"
#include "engine/loader.h"
#include "engine/mappings.h"
#include "engine/notices.h"
#include "engine/rings.h"
#include "engine/syscalls.h"

enum { ADVICE_DONTNEED_LOCKED = 24 }; /* not in older headers */

static bool overlaps_zone(uint64_t start, uint64_t bytes)
{
    return start < ZONE_END && start + bytes > ZONE_START;
}

static void protect_engine(uint64_t start, uint64_t bytes)
{
    bool is_valid = start % PAGE == 0 && start + bytes > start;
    if (is_valid && (overlaps_zone(start, bytes) || cache_overlaps(start, start + bytes)))
        engine_stop("the program claims addresses from %p on, some of which Sonde uses",
                    (void *)start);
}

static uint64_t end_of(uint64_t start, uint64_t bytes)
{
    return start + round_up(bytes, PAGE);
}

/* With protection keys, code that is only executable cannot be read, not even to translate it. */
static int readable_if_executable(uint64_t protection)
{
    return (int)protection | (protection & PROT_EXEC ? PROT_READ : 0);
}

static void forget(struct thread *thread, uint64_t start, uint64_t end)
{
    mappings_remove(start, end);
    notices_unmapped(thread, start, end);
}

static enum syscall_outcome unlock_and_return(struct thread *thread, long result)
{
    engine_unlock();
    return syscall_returns(thread, result);
}

/* Under `ulimit -v`, a stack or the like must not fail for what the code cache has only reserved.
 * Larger requests are mostly speculative, as glibc's arenas are, and would take it all. */
enum { MODEST_REQUEST_BYTES = 16 * MIB, ENGINE_RESERVE_BYTES = 32 * MIB };

static bool may_use_reserve(uint64_t bytes)
{
    return bytes <= MODEST_REQUEST_BYTES && cache_is_limited();
}

enum syscall_outcome handle_mmap(struct thread *thread)
{
    uint64_t address = syscall_argument(thread, 0), bytes = syscall_argument(thread, 1);
    int protection = readable_if_executable(syscall_argument(thread, 2));
    int flags = (int)syscall_argument(thread, 3), fd = (int)syscall_argument(thread, 4);
    uint64_t offset = syscall_argument(thread, 5);
    if (address && overlaps_zone(address, bytes) && !(flags & MAP_FIXED)) {
        if (flags & MAP_FIXED_NOREPLACE)
            return syscall_returns(thread, -EEXIST);
        address = 0;
    } else if (flags & MAP_FIXED) {
        protect_engine(address, bytes);
    } else if (!(protection & PROT_EXEC) && !(flags & MAP_SHARED) && !may_use_reserve(bytes)) {
        return SYSCALL_PASS;
    }
    engine_lock();
    long result;
    do
        result = sys(SYS_mmap, address, bytes, protection, flags, fd, offset);
    while (result == -ENOMEM && may_use_reserve(bytes) && cache_give_back(ENGINE_RESERVE_BYTES));
    if (!sys_failed(result))
        mappings_add(result, end_of(result, bytes), protection, flags & MAP_SHARED,
                     flags & MAP_ANONYMOUS ? -1 : fd, offset);
    return unlock_and_return(thread, result);
}

enum syscall_outcome handle_munmap(struct thread *thread)
{
    uint64_t start = syscall_argument(thread, 0), bytes = syscall_argument(thread, 1);
    protect_engine(start, bytes);
    engine_lock();
    long result = syscall_forward(thread, -1, 0);
    if (result == 0)
        forget(thread, start, end_of(start, bytes));
    return unlock_and_return(thread, result);
}

/* mprotect changes all up to the first page that it cannot, and does not say which that was. */
static uint64_t protected_before_failure(const struct thread *thread, int protection,
                                         uint64_t bytes)
{
    uint64_t good = 0, bad = round_up(bytes, PAGE);
    while (good + PAGE < bad) {
        uint64_t middle = round_down(good + (bad - good) / 2, PAGE);
        bool succeeds = sys(syscall_number(thread), syscall_argument(thread, 0), middle, protection,
                            syscall_argument(thread, 3)) == 0;
        *(succeeds ? &good : &bad) = middle;
    }
    return good;
}

enum syscall_outcome handle_mprotect(struct thread *thread)
{
    uint64_t start = syscall_argument(thread, 0), bytes = syscall_argument(thread, 1);
    int protection = readable_if_executable(syscall_argument(thread, 2));
    protect_engine(start, bytes);
    engine_lock();
    long result = syscall_forward(thread, 2, protection);
    if ((result == -ENOMEM || result == -EACCES) && end_of(start, bytes) > start)
        bytes = protected_before_failure(thread, protection, bytes);
    else if (result)
        bytes = 0;
    if (bytes)
        mappings_protect(protection & PROT_GROWSDOWN ? loader_stack_bottom(start) : start,
                         end_of(start, bytes), protection);
    return unlock_and_return(thread, result);
}

enum syscall_outcome handle_mremap(struct thread *thread)
{
    uint64_t from = syscall_argument(thread, 0), old_bytes = syscall_argument(thread, 1);
    uint64_t bytes = round_up(syscall_argument(thread, 2), PAGE),
             flags = syscall_argument(thread, 3);
    if (flags & MREMAP_FIXED)
        protect_engine(syscall_argument(thread, 4), bytes);
    engine_lock();
    long to = syscall_forward(thread, -1, 0);
    if (!sys_failed(to)) {
        uint64_t old_end = end_of(from, old_bytes);
        uint64_t vacated = (uint64_t)to == from ? from + bytes : from;
        mappings_contents_changed(from, old_end);
        mappings_move(from, to, bytes);
        if (vacated < old_end && !(flags & MREMAP_DONTUNMAP))
            forget(thread, vacated, old_end);
    }
    return unlock_and_return(thread, to);
}

enum syscall_outcome handle_brk(struct thread *thread)
{
    if (!rings_are_read())
        return SYSCALL_PASS;
    engine_lock();
    uint64_t old_end = sys(SYS_brk, 0), end = syscall_forward(thread, -1, 0);
    notices_unmapped(thread, round_up(end, PAGE), round_up(old_end, PAGE));
    return unlock_and_return(thread, end);
}

/* Dropping a private page brings back zeros, or the file's bytes. */
enum syscall_outcome handle_madvise(struct thread *thread)
{
    uint64_t start = syscall_argument(thread, 0), bytes = syscall_argument(thread, 1);
    int advice = (int)syscall_argument(thread, 2);
    if (advice == MADV_DONTFORK || advice == MADV_WIPEONFORK)
        mappings_expect_loss_on_fork();
    if (advice != MADV_DONTNEED && advice != ADVICE_DONTNEED_LOCKED)
        return SYSCALL_PASS;
    long result = syscall_forward(thread, -1, 0);
    engine_lock();
    mappings_contents_changed(start, end_of(start, bytes));
    return unlock_and_return(thread, result);
}

static struct table attached_bytes;

enum syscall_outcome handle_shmat(struct thread *thread)
{
    uint64_t flags = syscall_argument(thread, 2);
    struct shmid_ds status = {0};
    engine_lock();
    long start = syscall_forward(thread, -1, 0);
    if (!sys_failed(start) &&
        sys(SYS_shmctl, syscall_argument(thread, 0), IPC_STAT, &status) == 0) {
        *table_slot(&attached_bytes, start, 0) = status.shm_segsz;
        mappings_add(start, end_of(start, status.shm_segsz), flags & SHM_EXEC ? PROT_EXEC : 0, true,
                     -1, 0);
    }
    return unlock_and_return(thread, start);
}

enum syscall_outcome handle_shmdt(struct thread *thread)
{
    uint64_t start = syscall_argument(thread, 0);
    engine_lock();
    long result = syscall_forward(thread, -1, 0);
    if (result == 0)
        forget(thread, start, end_of(start, table_get(&attached_bytes, start, 0)));
    return unlock_and_return(thread, result);
}

enum syscall_outcome handle_set_limit(struct thread *thread)
{
    if ((int)syscall_argument(thread, syscall_number(thread) == SYS_prlimit64) != RLIMIT_AS)
        return SYSCALL_PASS;
    engine_lock();
    long result = syscall_forward(thread, -1, 0);
    cache_fit_address_limit();
    return unlock_and_return(thread, result);
}
