/* One file of DynamoRIO's drmemtrace, in its final form. */
#include "import/drmemtrace.h"

#include <inttypes.h>

enum { OPENING_BYTES = 64 * ENTRY_BYTES };

static bool has_header(const struct input *input)
{
    if (input_available(input) < ENTRY_BYTES)
        return false;
    struct entry first = entry_at(input->at, NARROW_ENTRY_BYTES);
    return first.type == ENTRY_HEADER && first.size == 0;
}

/* Where a wide header has the zeros of its version, a narrow one is followed by a record. */
static size_t width_of(const struct input *input)
{
    return entry_at(input->at, ENTRY_BYTES).value >> 32 ? NARROW_ENTRY_BYTES : ENTRY_BYTES;
}

bool drmemtrace_is_in(const struct input *input)
{
    return has_header(input) && (width_of(input) == NARROW_ENTRY_BYTES ||
                                 entry_at(input->at, ENTRY_BYTES).value > PIN_VERSION);
}

static void read_opening(const struct input *input, struct opening *opening)
{
    const uint8_t *at = input->at + opening->width;
    for (; input->end - at >= (ptrdiff_t)opening->width; at += opening->width) {
        struct entry entry = entry_at(at, opening->width);
        if (entry.type == ENTRY_THREAD)
            opening->tid = (int32_t)entry.value;
        else if (entry.type == ENTRY_PROCESS)
            opening->pid = (int32_t)entry.value;
        else if (entry.type != ENTRY_MARKER)
            return;
        else if (entry.size == MARKER_FILE_FLAGS)
            opening->file_flags = entry.value;
        else if (entry.size == MARKER_TIMESTAMP && !opening->timestamp)
            opening->timestamp = entry.value;
    }
}

int drmemtrace_open(struct input *input, struct opening *opening, struct error *error)
{
    input_fill(input, OPENING_BYTES);
    if (input_available(input) < ENTRY_BYTES) {
        if (input_check_end(input, error))
            return -1;
        return input_error(input, error, "the trace is %s",
                           input_available(input) ? "cut off in its header" : "empty");
    }
    if (!has_header(input))
        return input_error(input, error, "this is no drmemtrace file: it has no header");
    *opening = (struct opening){.width = width_of(input)};
    uint64_t version = entry_at(input->at, opening->width).value;
    if (version > NEWEST_VERSION)
        return input_error(input, error,
                           "the trace has drmemtrace version %" PRIu64 "; Sonde knows up to %d",
                           version, NEWEST_VERSION);
    read_opening(input, opening);
    return 0;
}

int drmemtrace_declare(struct reader *reader, uint64_t file_flags)
{
    bool lacks_instructions = file_flags & (FILE_FILTERED | FILE_INSTRUCTIONS_FILTERED);
    feed_set_gaps(reader->feed, (file_flags & FILE_INSTRUCTIONS_ONLY ? FEED_LACKS_ACCESSES : 0) |
                                    (lacks_instructions ? FEED_LACKS_INSTRUCTIONS : 0));
    if (!(file_flags & FILE_INCOMPLETE))
        return 0;
    return feed_note(reader->feed, reader->error,
                     "The tracer filtered this trace through a cache, so the figures describe "
                     "only what passed the filter.");
}

int drmemtrace_read(struct reader *reader, struct input *input)
{
    struct opening opening;
    if (drmemtrace_open(input, &opening, reader->error) ||
        drmemtrace_declare(reader, opening.file_flags))
        return -1;
    struct entries entries = {.reader = reader, .input = input, .width = opening.width};
    int result = entries_read(&entries, UINT64_MAX);
    entries_free(&entries);
    return result;
}
