/* The parts of feed_finish(). */
#pragma once

#include "analysis/counts.h"
#include "feed/state.h"

/* What one process has counted. Instructions with an encoding go to `counts`, as in a live run; the
 * others, and all accesses, go to `observed`, which is then sealed. (counted.c) */
int feed_count_process(struct feed *feed, const struct process *process, struct counts *counts,
                       struct findings *observed, struct profile_run *run, struct error *error);

/* Adds notes on whatever in the input is doubtful. False if memory ran out. (doubts.c) */
bool feed_add_doubts(const struct feed *feed, profile_strings *notes);
