/* Starts an analysis with options as a user types them. */
#pragma once

#include "../kit/kit.h"

/* `options` is names and values, with NULL for a flag's, and ends with NULL. */
struct kit_run *start_with(const struct analysis *analysis, struct kit_run *leader,
                           const char *const *options);
#define START(analysis, ...) start_with(analysis, NULL, (const char *const[]){__VA_ARGS__, NULL})

/* Feeds the stream with a snapshot half way, which must change nothing, and collects. */
void feed_and_collect(struct kit_run *run, struct kit_stream *stream);

#define EACH_ROW(type, row, run, table)                                                            \
    for (size_t count_ = 0, once_ = 1; once_; once_ = 0)                                           \
        for (const type *(row) = kit_rows(run, table, &count_); count_; count_--, (row)++)
