/* How the engine is started, by the supervisor or by an engine that follows an exec.
 *
 * The engine's argv is the guest's, so `ps` and /proc/self/cmdline need no mending. Its
 * environment is the guest's with every name disguised, lest LD_PRELOAD and the like act on the
 * engine itself, followed by two hidden arguments: a `struct launch` in hexadecimal, and the path
 * that was executed. The engine removes both and undoes the disguise before the guest starts. */
#pragma once

#include "stream/channel.h"

struct launch {
    struct channel_key key;
    uint64_t signal_mask; /* the guest's; the engine starts with all signals blocked */
    int32_t program_fd;   /* the ELF file to load */
    int32_t parent_image;
    bool follows_children;
    bool has_function_regions; /* or watches allocators, whose ends are found alike */
    bool avoids_fsgsbase;
    bool counting_is_off;
    bool ignores_sigtrap; /* the engine needs that signal, so the kernel cannot pass this on */
    bool avoids_tuning;
    bool is_analysed; /* there is an event stream */
    bool unused;
};

enum { LAUNCH_HIDDEN_ARGUMENTS = 2, LAUNCH_TEXT_BYTES = 2 * sizeof(struct launch) + 1 };

void launch_encode(const struct launch *launch, char text[LAUNCH_TEXT_BYTES]);
bool launch_decode(const char *text, struct launch *launch);

/* Disguises an environment string in place, or undoes that. */
void launch_toggle_disguise(char *variable);
