/* Does what the kernel does at an exec: maps the program and its dynamic loader, and makes the
 * process's first stack describe them. */
#pragma once

#include "engine/thread.h"

/* `initial_stack` points at argc. Takes the hidden arguments (stream/launch.h) off the environment,
 * into `engine.launch`. False if there are none. */
bool loader_take_arguments(uint64_t *initial_stack);

/* Returns the address at which the guest starts. */
uint64_t loader_load(uint64_t *initial_stack);

/* The lowest address to which the stack that holds `address` can grow. */
uint64_t loader_stack_bottom(uint64_t address);
/* All that the process's first stack can come to hold. */
struct extent loader_stack(void);
