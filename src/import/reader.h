/* What the readers of all formats share: a batch of records on its way to the feed. */
#pragma once

#include "import/import.h"
#include "import/input.h"

enum { READER_BATCH = 512 }; /* small enough to stay in the first-level cache */
/* No ISA has longer instructions, so more than this is damage. */
enum { READER_MAX_LENGTH = 32 };

struct reader {
    const struct import_options *options;
    struct feed *feed;
    struct error *error;
    struct import_progress progress;
    bool is_done; /* the feed wants no more */
    size_t count;
    struct feed_record batch[READER_BATCH];
};

/* Comes before any other call on the feed. */
int reader_flush(struct reader *reader);

static inline int reader_add(struct reader *reader, struct feed_record record)
{
    reader->batch[reader->count++] = record;
    return reader->count == READER_BATCH ? reader_flush(reader) : 0;
}

/* Each format has a test of the start of the data, and a function that reads all of it. */

bool drmemtrace_is_in(const struct input *input);
int drmemtrace_read(struct reader *reader, struct input *input);
int drmemtrace_read_folder(struct reader *reader, const char *path);

bool pin_is_in(const struct input *input);
int pin_read(struct reader *reader, struct input *input);

bool nvbit_is_in(const struct input *input);
int nvbit_read(struct reader *reader, struct input *input);

bool lackey_is_in(const struct input *input);
int lackey_read(struct reader *reader, struct input *input);

bool ips_is_in(const struct input *input);
int ips_read(struct reader *reader, struct input *input);
