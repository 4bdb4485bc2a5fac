/* What the whole engine shares. docs/engine.md is the guide to this folder.
 *
 * Two rules hold everywhere. The engine never calls malloc, because the heap is the guest's. And
 * all shared state, like every libc call that can set errno, needs the engine lock; translated
 * code runs without it. */
#pragma once

#include <limits.h>

#include "engine/sys.h"
#include "stream/launch.h"

struct engine {
    struct launch launch;
    char own_path[PATH_MAX];     /* of the engine's executable */
    char program_path[PATH_MAX]; /* of the guest's: what /proc/self/exe should say */
};

extern struct engine engine;

void engine_lock(void);
void engine_unlock(void);

/* Ends the process with status 125, leaving the reason for the supervisor to print. */
_Noreturn void engine_stop(const char *format, ...) __attribute__((format(printf, 1, 2)));
