/* The counters analysis: from a run's counts to the rows of its profile. */
#pragma once

#include "analysis/counts.h"
#include "analysis/modules.h"
#include "analysis/scope.h"

/* `profile` has its one run, and the processes, threads and regions that the counts refer to. This
 * adds the other tables, and sends the streamed rows to `sink`. */
int count_rows_write(const struct counts *counts, struct modules *modules, struct scope *scope,
                     struct profile *profile, const struct profile_sink *sink, struct error *error);
