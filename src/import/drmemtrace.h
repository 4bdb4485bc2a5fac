/* What the readers of one drmemtrace file and of a folder of them share. */
#pragma once

#include "import/entries.h"

/* What a file says before its first instruction. */
struct opening {
    size_t width;
    uint64_t file_flags, timestamp;
    int32_t pid, tid;
};

/* Consumes nothing. */
int drmemtrace_open(struct input *input, struct opening *opening, struct error *error);
/* Tells the feed what a trace with these flags leaves out. */
int drmemtrace_declare(struct reader *reader, uint64_t file_flags);
