/* The parts of feed_finish(). */
#pragma once

#include "analysis/counts.h"
#include "feed/state.h"

/* What one process has counted. Instructions with an encoding go to `counts`, as in a live run; the
 * others, and all accesses, go to `observed`, which is then sealed. (counted.c) */
int feed_count_process(struct feed *feed, const struct process *process, struct counts *counts,
                       struct findings *observed, struct profile_run *run, struct error *error);

/* Distinct instructions, by how they fit a binary that is moved by `shift`. (locate.c) */
struct binary_fit {
    uint64_t inside, compared, different, agreeing_bytes;
};

struct binary_fit feed_fit_binary(const struct feed *feed, size_t binary, uint64_t shift);

/* Adds notes on whatever in the input is doubtful. False if memory ran out. (doubts.c) */
bool feed_add_doubts(const struct feed *feed, profile_strings *notes);
