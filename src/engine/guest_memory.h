/* Access through pointers that the guest gave, which may be bad. */
#pragma once

#include "engine/sys.h"

bool guest_can_read(uint64_t address, size_t bytes);
/* May overwrite some of the bytes. Grows the stack as a store would. */
bool guest_can_write(uint64_t address, size_t bytes);

bool guest_read(void *into, uint64_t address, size_t bytes);
bool guest_write(uint64_t address, const void *from, size_t bytes);

/* The string's length, at most `limit`; -EFAULT if it cannot be read that far. */
long guest_string_length(uint64_t address, size_t limit);
