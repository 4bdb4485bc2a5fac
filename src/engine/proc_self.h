/* Makes the guest's own folder in /proc tell of the guest rather than the engine. `cmdline` needs
 * no help (stream/launch.h); `exe`, `environ` and `auxv` do. */
#pragma once

#include "engine/syscalls.h"

/* The guest's environment strings and auxiliary vector, as the loader left them. */
void proc_self_init(const char *environment, size_t environment_bytes, const void *auxv,
                    size_t auxv_bytes);

/* The first module is the program. `held_path` leads to it even after it is deleted or replaced. */
void proc_self_note_module(int fd, const char *held_path);

bool proc_self_is_exe(int directory, uint64_t guest_path);
/* A path that leads to the guest's program now. */
const char *proc_self_program(void);

syscall_handler handle_readlink, handle_open, handle_stat;
