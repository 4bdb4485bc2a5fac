/* Signal handlers, which may interrupt instrumented code at any point. */
#pragma once

#include "ir/pass/pass.h"

/* Has the run time set the module's handlers, and fills in `run_by_handlers`. */
void prepare_for_signals(struct pass *pass);
