/* Tells the event stream what the guest does with its memory: allocations, mappings, stacks and
 * tags. The caller has the engine lock. */
#pragma once

#include "engine/mappings.h"
#include "engine/thread.h"

/* At the entry of an allocator (stream/allocators.h). Its end is found as a function region's. */
void notices_enter_allocator(struct thread *thread, uint16_t allocator);
void notices_leave_allocator(struct thread *thread);

void notices_unmapped(struct thread *thread, uint64_t start, uint64_t end);
void notices_module(struct thread *thread, const struct mapping *mapping);
/* Of the stack in `thread`, if that is known. */
void notices_stack(struct thread *thread);
void notices_tag(struct thread *thread, uint64_t address, uint64_t bytes, const char *text);
