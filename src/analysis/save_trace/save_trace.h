/* Writes the event stream as a drmemtrace file (docs/save-trace.md). It is the `extra` of each
 * process's pipeline, and all of them share one file:
 *
 *     trace_file_open()     before the run, so that a bad path is refused
 *     pipeline_create() ... pipeline_collect(), pipeline_destroy()     for each process
 *     trace_file_commit()   which tells of any failure on the way; then trace_file_close() */
#pragma once

#include "analysis/analysis.h"
#include "analysis/save_trace/trace_file.h"

struct save_trace_settings {
    struct trace_file *file;
    int32_t pid;
    /* The id of the stream's thread, which is numbered as in EVENT_THREAD. It is called on whatever
     * thread runs analyses. If this is NULL, the ids are the pid and the numbers after it. */
    int32_t (*thread_id)(void *context, uint32_t thread);
    void *context;
};

extern const struct analysis save_trace_analysis;
