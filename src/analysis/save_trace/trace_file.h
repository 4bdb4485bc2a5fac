/* A drmemtrace file of version 7 on its way to disk: its container, opening, chunks and end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct trace_file;

enum { TRACE_FILE_CHUNK_INSTRUCTIONS = 10000000 };

/* The path's ending chooses the compression. Only a zip file has chunks. Close the file even after
 * a failure. */
int trace_file_open(const char *path, uint64_t chunk_instructions, struct trace_file **opened,
                    struct error *error);
/* Ends the trace and puts it in place, unless anything has failed. */
int trace_file_commit(struct trace_file *file, struct error *error);
/* Accepts NULL. Without a commit, whatever was at the path stays. */
void trace_file_close(struct trace_file *file);

/* The rest is for save_trace.c, and needs the lock. A failure is kept for the commit. */

void trace_file_lock(struct trace_file *file);
/* False if anything has failed. */
bool trace_file_unlock(struct trace_file *file);
void trace_file_fail(struct trace_file *file, const char *reason);

/* The id, or if the file has used that, another. Processes and threads are numbered apart. */
int32_t trace_file_claim_id(struct trace_file *file, int32_t id, bool is_thread);
/* What follows is this thread's. */
void trace_file_switch(struct trace_file *file, int32_t pid, int32_t tid);
void trace_file_put(struct trace_file *file, uint16_t type, uint16_t size, uint64_t value);
/* Comes before all records of an instruction that counts. */
void trace_file_begin_instruction(struct trace_file *file);
/* Changes whenever readers need to be told encodings again. Never 0. */
uint64_t trace_file_era(const struct trace_file *file);
