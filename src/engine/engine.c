#include "engine/engine.h"

#include <linux/futex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "engine/record.h"
#include "engine/thread.h"

enum { UNLOCKED, LOCKED, LOCKED_WITH_WAITERS };
enum { EXIT_SONDE_FAILED = 125 };

struct engine engine;

static _Atomic uint32_t lock_word;
static _Atomic(const struct thread *) lock_holder;

static bool has_left_this_memory(const struct thread *thread)
{
    uint32_t copy;
    struct iovec into = {&copy, sizeof copy}, from = {&lock_word, sizeof copy};
    long result = sys(SYS_process_vm_readv, thread->tid, &into, 1, &from, 1, 0);
    /* From inside a new pid namespace, the living cannot be seen either. */
    return (result == -ESRCH || result == -EFAULT) && sys(SYS_getpid) != 1;
}

/* After vfork two processes share the lock, and one may be killed while it holds it. What it was
 * changing may be half done, but to go on is the other's only chance. */
static bool take_over_from_the_dead(void)
{
    const struct thread *self = thread_current(), *holder = lock_holder;
    return holder && holder->pid != self->pid && has_left_this_memory(holder) &&
           atomic_compare_exchange_strong(&lock_holder, &holder, self);
}

static void wait_for_lock(void)
{
    static const struct timespec patience = {.tv_nsec = 100000000};
    while (atomic_exchange(&lock_word, LOCKED_WITH_WAITERS) != UNLOCKED)
        if (sys(SYS_futex, &lock_word, FUTEX_WAIT_PRIVATE, LOCKED_WITH_WAITERS, &patience) ==
                -ETIMEDOUT &&
            take_over_from_the_dead())
            return;
}

void engine_lock(void)
{
    uint32_t expected = UNLOCKED;
    if (!atomic_compare_exchange_strong(&lock_word, &expected, LOCKED))
        wait_for_lock();
    atomic_store_explicit(&lock_holder, thread_current(), memory_order_relaxed);
}

void engine_unlock(void)
{
    atomic_store_explicit(&lock_holder, NULL, memory_order_relaxed);
    if (atomic_exchange(&lock_word, UNLOCKED) == LOCKED_WITH_WAITERS)
        sys(SYS_futex, &lock_word, FUTEX_WAKE_PRIVATE, 1);
}

void engine_stop(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (lock_holder != thread_current())
        engine_lock();
    if (!record_last_words(message)) {
        char line[sizeof message + 16];
        sys(SYS_write, STDERR_FILENO, line, snprintf(line, sizeof line, "sonde: %s\n", message));
    }
    engine_unlock(); /* another process may share this memory */
    sys(SYS_exit_group, EXIT_SONDE_FAILED);
    __builtin_unreachable();
}
