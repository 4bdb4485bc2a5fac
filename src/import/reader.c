#include "import/reader.h"

enum { PROGRESS_SHIFT = 20 };

int reader_flush(struct reader *reader)
{
    size_t count = reader->count;
    uint64_t before = reader->progress.records;
    if (!count)
        return 0;
    reader->count = 0;
    reader->progress.records += count;
    if (feed_records(reader->feed, reader->batch, count, reader->error))
        return -1;
    reader->is_done = feed_wants_no_more(reader->feed);
    if (reader->options->on_progress && (before ^ reader->progress.records) >> PROGRESS_SHIFT)
        reader->options->on_progress(reader->options->progress_context, &reader->progress);
    return 0;
}
