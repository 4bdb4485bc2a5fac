/* The counters analysis: from a run's counts to the rows of its profile. */
#pragma once

#include "analysis/counts.h"
#include "analysis/modules.h"
#include "analysis/scope.h"
#include "profile/findings.h"
#include "profile/writer.h"

/* `profile` has its one run, and the processes, threads and regions that the counts refer to. This
 * adds the other tables, and sends the streamed rows to `sink`. */
int count_rows_write(const struct counts *counts, struct modules *modules, struct scope *scope,
                     struct profile *profile, const struct profile_sink *sink, struct error *error);

/* The same, and also stores findings, in any order, with their notes. The modules of their places
 * are numbered as in `modules`. `counts` may be empty. The caller commits. */
int count_rows_store(const struct counts *counts, const struct process_findings *findings,
                     size_t finding_count, struct modules *modules, struct scope *scope,
                     struct profile *profile, struct profile_writer *writer, struct error *error);
