/* Finds and reads the source files that a profile names. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

struct source_file {
    FILE *stream; /* NULL if there is no regular file to read */
    char *path;   /* where it was found */
    int cause;    /* why not, as an errno value; 0 if the file is not a regular one */
    bool size_differs, time_differs; /* from when the program ran */
    char *line;
    size_t capacity, lines_read;
};

/* Tries ever shorter endings of the file's path under `directory`, which may be NULL, and then the
 * path itself. */
void source_file_open(struct source_file *source, const struct profile_file *file,
                      const char *directory);
/* The line without its ending and with tabs expanded, or NULL past the end. Numbers count from 1
 * and must rise. Valid until the next call. */
const char *source_file_line(struct source_file *source, size_t number);
void source_file_close(struct source_file *source);
