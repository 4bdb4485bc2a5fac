/* Regions of interest. They belong to the whole process: a name is open while it has been begun
 * more often than ended, by whichever threads, and the present region is the list of open names in
 * the order of their opening. */
#pragma once

#include "engine/thread.h"
#include "stream/channel.h"
#include "stream/marker.h"

/* Stands for the entry stack pointer while a thread is in no function region: above any real one.
 */
#define NO_OPEN_FUNCTION (UINT64_C(1) << 55)

/* Returns the prctl's result. */
long regions_marker(struct thread *thread);
/* Tells a new event stream what is open. */
void regions_tell_present(struct thread *thread);

void regions_enter_function(struct thread *thread, const struct hook *hook);
/* Ends the function regions, and the call of an allocator, whose frames the thread's stack pointer
 * has left. */
void regions_leave_functions(struct thread *thread);
void regions_leave_all_functions(struct thread *thread);

/* The regions defined so far, not counting region 0. */
uint32_t regions_count(void);
