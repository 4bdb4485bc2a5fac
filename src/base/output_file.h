/* An output that appears whole or not at all: it is written aside, then renamed into place.
 *
 * A symbolic link's target is replaced, not the link. A device or FIFO is never replaced: the
 * finished content is copied into it. Callers ignore SIGXFSZ, so that a file size limit is an
 * error like any other. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct output_file;

/* Fails if `path` could not be written. Leaves nothing behind, and opens no device or FIFO. */
int output_file_check(const char *path, struct error *error);

int output_file_open(const char *path, struct output_file **opened, struct error *error);
/* For content that may not fit in memory: a device or FIFO gets it as it is written, and so may get
 * only a part. Waits for a FIFO's reader. Use only the stream. */
int output_file_open_streamed(const char *path, struct output_file **opened, struct error *error);
/* Write through one of these two, and close neither. The descriptor is an empty regular file,
 * open for reading and writing. The commit notices a failed write to the stream. */
FILE *output_file_stream(const struct output_file *file);
int output_file_descriptor(const struct output_file *file);
int output_file_commit(struct output_file *file, struct error *error);
/* Accepts NULL. Without a commit, whatever was at the path stays as it was. */
void output_file_close(struct output_file *file);
