/* Reads one stream of drmemtrace or Pin records, and can pause at its timestamps. */
#pragma once

#include "base/intern.h"
#include "import/reader.h"
#include "stream/drmemtrace.h"

/* All zeros but for the first four fields is the start. */
struct entries {
    struct reader *reader;
    struct input *input;
    size_t width;
    bool is_pin; /* every instruction has the same type, and no header is needed */

    bool has_ended;
    bool needs_switch; /* the feed may be at another thread */
    uint64_t timestamp;

    uint64_t file_flags;
    bool awaits_footer, is_after_footer, is_aborting_rseq;
    int32_t pid, tid;
    struct intern tids;
    ARRAY(int32_t) pids;         /* by the number of the tid */
    struct feed_record previous; /* the latest instruction */
    uint8_t encoding[READER_MAX_LENGTH];
    size_t encoding_length;
};

/* Reads to the end, or just past the first timestamp that is later than `until`. */
int entries_read(struct entries *entries, uint64_t until);
/* Leaves the input open. */
void entries_free(struct entries *entries);
