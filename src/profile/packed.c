#include "profile/packed.h"

#include <zstd.h>

#include "base/varint.h"

/* Series are compressed while the program runs, so speed comes first. */
enum { LEVEL = 1 };

/* Unlike array_extend(), leaves the count alone and zeroes nothing. */
static bool reserve(packed_bytes *bytes, size_t room)
{
    if (bytes->capacity - bytes->count >= room)
        return true;
    size_t capacity = bytes->count + bytes->count / 2 + room;
    uint8_t *items = realloc(bytes->items, capacity);
    if (!items)
        return false;
    bytes->items = items;
    bytes->capacity = capacity;
    return true;
}

static bool compress_pending(struct packed *series)
{
    packed_bytes *frames = &series->frames, *pending = &series->pending;
    if (!pending->count)
        return true;
    size_t room = ZSTD_compressBound(pending->count);
    if (!reserve(frames, room))
        return false;
    size_t size =
        ZSTD_compress(frames->items + frames->count, room, pending->items, pending->count, LEVEL);
    if (ZSTD_isError(size))
        return false;
    frames->count += size;
    pending->count = 0;
    return true;
}

bool packed_add(struct packed *series, uint64_t value)
{
    packed_bytes *pending = &series->pending;
    if ((pending->count > PACKED_CHUNK_BYTES - VARINT_MOST_BYTES && !compress_pending(series)) ||
        (pending->capacity - pending->count < VARINT_MOST_BYTES &&
         !reserve(pending, VARINT_MOST_BYTES)))
        return false;
    pending->count = varint_put(pending->items + pending->count, value) - pending->items;
    series->count++;
    return true;
}

bool packed_add_signed(struct packed *series, int64_t value)
{
    return packed_add(series, packed_from_signed(value));
}

bool packed_blob(struct packed *series, struct blob *blob)
{
    bool is_whole = compress_pending(series);
    *blob = (struct blob){series->frames.items, series->frames.count};
    return is_whole;
}

void packed_free(struct packed *series)
{
    array_free(&series->frames);
    array_free(&series->pending);
    series->count = 0;
}

struct packed_reader packed_read(struct blob blob, uint64_t most_values)
{
    return (struct packed_reader){.rest = blob, .values_allowed = most_values};
}

static int fail_damaged(struct error *error, const char *cause)
{
    return error_set(error, "a compressed series is damaged: %s", cause);
}

static int next_chunk(struct packed_reader *reader, struct error *error)
{
    if (!reader->chunk && !(reader->chunk = calloc(1, PACKED_CHUNK_BYTES)))
        return error_no_memory(error);
    const uint8_t *frame = reader->rest.bytes;
    size_t frame_size = ZSTD_findFrameCompressedSize(frame, reader->rest.size);
    size_t size = ZSTD_isError(frame_size)
                      ? frame_size
                      : ZSTD_decompress(reader->chunk, PACKED_CHUNK_BYTES, frame, frame_size);
    if (ZSTD_isError(size))
        return fail_damaged(error, ZSTD_getErrorName(size));
    reader->rest = (struct blob){frame + frame_size, reader->rest.size - frame_size};
    reader->at = reader->chunk;
    reader->end = reader->chunk + size;
    return 0;
}

int packed_next(struct packed_reader *reader, uint64_t *value, struct error *error)
{
    *value = 0;
    if (reader->at == reader->end) {
        if (!reader->rest.size)
            return 0;
        if (next_chunk(reader, error))
            return -1;
    }
    if (!reader->values_allowed)
        return fail_damaged(error, "it has too many values");
    reader->values_allowed--;
    const uint8_t *at = reader->at;
    if (!varint_get(&at, reader->end, value))
        return fail_damaged(error, "a number has no end");
    reader->at = at;
    return 1;
}

int packed_next_signed(struct packed_reader *reader, int64_t *value, struct error *error)
{
    uint64_t stored;
    int result = packed_next(reader, &stored, error);
    *value = packed_to_signed(stored);
    return result;
}

void packed_reader_free(struct packed_reader *reader)
{
    free(reader->chunk);
    *reader = (struct packed_reader){0};
}

int packed_unpack(struct blob blob, uint64_t most_values, packed_values *values,
                  struct error *error)
{
    struct packed_reader reader = packed_read(blob, most_values);
    uint64_t value;
    int result;
    while ((result = packed_next(&reader, &value, error)) > 0 && array_push(values, value))
        continue;
    packed_reader_free(&reader);
    return result > 0 ? error_no_memory(error) : result;
}
