#pragma once

#include "engine/thread.h"

/* Called by switch.S with the guest's state saved in the thread. Sets `resume_at`. */
void dispatch(struct thread *thread);
