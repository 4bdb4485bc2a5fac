/* Reads another tool's trace into a feed. docs/traces.md describes the formats. */
#pragma once

#include "feed/feed.h"

enum import_format {
    IMPORT_RECOGNISED,
    IMPORT_DRMEMTRACE,
    IMPORT_PIN,
    IMPORT_NVBIT,
    IMPORT_LACKEY,
    IMPORT_IPS,
};

/* By enum import_format; ends with NULL. */
extern const char *const import_format_names[];

struct import_progress {
    uint64_t records;
    uint64_t bytes_read, bytes; /* as stored; the total is 0 for a pipe */
};

struct import_options {
    const char *path; /* a file, a folder of drmemtrace files, or "-" for standard input */
    enum import_format format;
    /* If the trace turns out bad, what was read counts, and the feed is marked and gets a note. */
    bool keeps_partial;
    /* Called about every million records. May be NULL. */
    void (*on_progress)(void *context, const struct import_progress *progress);
    void *progress_context;
};

struct import_result {
    enum import_format format;
    bool has_records; /* after a failure: whether `keeps_partial` would have helped */
    bool is_partial;  /* it did help, and `error` says why */
};

int import_trace(const struct import_options *options, struct feed *feed,
                 struct import_result *result, struct error *error);
