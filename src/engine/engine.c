#include "engine/engine.h"

#include <linux/futex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "engine/record.h"
#include "engine/thread.h"

enum { UNLOCKED, LOCKED, LOCKED_WITH_WAITERS };
enum { EXIT_SONDE_FAILED = 125 };

struct engine engine;

static _Atomic uint32_t lock_word;
static _Atomic(const void *) lock_holder;

void engine_lock(void)
{
    uint32_t expected = UNLOCKED;
    if (!atomic_compare_exchange_strong(&lock_word, &expected, LOCKED))
        while (atomic_exchange(&lock_word, LOCKED_WITH_WAITERS) != UNLOCKED)
            sys(SYS_futex, &lock_word, FUTEX_WAIT_PRIVATE, LOCKED_WITH_WAITERS);
    atomic_store_explicit(&lock_holder, thread_current(), memory_order_relaxed);
}

void engine_unlock(void)
{
    atomic_store_explicit(&lock_holder, NULL, memory_order_relaxed);
    if (atomic_exchange(&lock_word, UNLOCKED) == LOCKED_WITH_WAITERS)
        sys(SYS_futex, &lock_word, FUTEX_WAKE_PRIVATE, 1);
}

bool engine_lock_is_held_by(const void *thread)
{
    return lock_holder == thread;
}

void engine_stop(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct thread *thread = thread_current();
    if (!engine_lock_is_held_by(thread))
        engine_lock();
    if (!record_last_words(message)) {
        char line[sizeof message + 16];
        sys(SYS_write, STDERR_FILENO, line, snprintf(line, sizeof line, "sonde: %s\n", message));
    }
    engine_unlock(); /* another process may share this memory */
    sys(SYS_exit_group, EXIT_SONDE_FAILED);
    __builtin_unreachable();
}
