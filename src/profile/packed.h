/* A series of integers, compressed as it grows, for a blob in a table of findings. Small numbers
 * take least room, so store differences.
 *
 * The blob is a row of zstd frames. Each holds at most PACKED_CHUNK_BYTES of whole LEB128 numbers;
 * a signed number n is stored as 2n, or -2n - 1 if it is negative. */
#pragma once

#include "profile/profile.h"

enum { PACKED_CHUNK_BYTES = 1 << 16 };

typedef ARRAY(uint8_t) packed_bytes;

/* All zeros is an empty series. It uses malloc: bound it by `count` or by packed_memory(). */
struct packed {
    packed_bytes frames, pending;
    uint64_t count;
};

/* These return false if memory ran out, and the series is then as it was. */
bool packed_add(struct packed *series, uint64_t value);
bool packed_add_signed(struct packed *series, int64_t value);
/* All the values so far. The blob lasts until the series changes; more may be added. */
bool packed_blob(struct packed *series, struct blob *blob);
void packed_free(struct packed *series);

static inline size_t packed_memory(const struct packed *series)
{
    return series->frames.capacity + series->pending.capacity;
}

/* Holds one chunk at a time, whatever the blob claims. */
struct packed_reader {
    struct blob rest;
    uint64_t values_allowed;
    uint8_t *chunk;
    const uint8_t *at, *end;
};

/* A few bytes can stand for billions of values: a blob with over `most_values` is damaged. */
struct packed_reader packed_read(struct blob blob, uint64_t most_values);
/* 1 for a value, 0 at the end, -1 if the blob is damaged or memory ran out. */
int packed_next(struct packed_reader *reader, uint64_t *value, struct error *error);
int packed_next_signed(struct packed_reader *reader, int64_t *value, struct error *error);
void packed_reader_free(struct packed_reader *reader);

typedef ARRAY(uint64_t) packed_values;

/* Appends all the blob's values. packed_to_signed() restores those that were added as signed. */
int packed_unpack(struct blob blob, uint64_t most_values, packed_values *values,
                  struct error *error);

static inline uint64_t packed_from_signed(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t packed_to_signed(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}
