/* Starts the engine as a child, with the program as its guest. */
#pragma once

#include <signal.h>

#include "stream/launch.h"
#include "supervise/supervise.h"

/* What the program would have inherited, had the supervisor not changed it for itself. */
struct inheritance {
    uint64_t signal_mask;
    bool ignores_sigchld;
};

/* Blocks all signals and sees to it that children can be waited for. */
struct inheritance spawn_prepare(void);

/* Returns the child's pid, or -1. `*exec_errno` is set if the program itself is at fault. */
pid_t spawn_engine(const struct supervise_options *options, const struct channel_key *key,
                   struct inheritance inheritance, int *exec_errno, struct error *error);
