/* --path-blocks and --path-footprint: the code that each call path ran, and the bytes that it
 * accessed. */
#pragma once

#include "analysis/call_paths/call_paths.h"

struct path_details;

/* NULL, and below false, if memory ran out. `context` must outlast it. */
struct path_details *path_details_create(const struct analysis_context *context);
/* Accepts NULL. */
void path_details_destroy(struct path_details *details);
bool path_details_grow(struct path_details *details, const struct trace_sizes *sizes);
bool path_details_take_event(struct path_details *details, const struct trace_event *event);

/* The stretch's steps from the last call's `end`, or from its first, up to `end` ran on `path`. */
bool path_details_take_steps(struct path_details *details, const struct trace_stretch *stretch,
                             uint32_t end, uint32_t path);
/* After its last step: the instruction that is under way is on `path`. */
bool path_details_end_stretch(struct path_details *details, const struct trace_stretch *stretch,
                              uint32_t path);

/* `rows` has each path's row in `call_paths`, or -1. */
int path_details_store(const struct path_details *details, const int32_t *rows,
                       struct findings *findings, struct error *error);
