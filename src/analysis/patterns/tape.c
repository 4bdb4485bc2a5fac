#include "analysis/patterns/tape.h"

#include <endian.h>
#include <string.h>

enum { FIRST_CAPACITY = 64, MOST_RUN_BYTES = 1 + 8 + 4, SHORT_RUN = 15 };

static bool reserve(struct tape *tape, struct budget *budget, uint32_t run_count)
{
    uint32_t needed = tape->size + run_count * MOST_RUN_BYTES;
    if (needed <= tape->capacity)
        return true;
    uint32_t capacity = tape->capacity ? tape->capacity : FIRST_CAPACITY;
    while (capacity < needed)
        capacity *= 2;
    uint8_t *bytes = budget_grow(budget, tape->bytes, tape->capacity, capacity);
    if (!bytes) {
        tape->room = 0;
        return false;
    }
    tape->bytes = bytes;
    tape->capacity = capacity;
    return true;
}

/* May scribble on MOST_RUN_BYTES. Returns the run's end. */
static inline uint8_t *put_run(uint8_t *at, int64_t stride, uint32_t count)
{
    uint64_t code = packed_from_signed(stride), stored = htole64(code);
    uint32_t width = (63 ^ __builtin_clzll(code | 1)) / 8 + 1;
    memcpy(at + 1, &stored, sizeof stored);
    if (__builtin_expect(count <= SHORT_RUN, 1)) {
        *at = (uint8_t)(width | count << 4);
        return at + 1 + width;
    }
    *at = (uint8_t)width;
    memcpy(at + 1 + width, &count, sizeof count);
    return at + 1 + width + sizeof count;
}

void tape_add_run(struct tape *tape, struct budget *budget, int64_t stride, uint64_t count)
{
    if (stride != tape->open_stride && tape->open_count) {
        if (!tape->room || !reserve(tape, budget, 1))
            return;
        tape->size =
            put_run(tape->bytes + tape->size, tape->open_stride, tape->open_count) - tape->bytes;
        tape->open_count = 0;
    }
    uint32_t taken = count < tape->room ? (uint32_t)count : tape->room;
    tape->open_stride = stride;
    tape->open_count += taken;
    tape->room -= taken;
    tape->length += taken;
}

void tape_add_addresses(struct tape *tape, struct budget *budget, const uint64_t *addresses,
                        uint32_t count)
{
    count = count < tape->room ? count : tape->room;
    if (!count || !reserve(tape, budget, count))
        return;
    uint8_t *at = tape->bytes + tape->size;
    uint32_t open_count = tape->open_count;
    int64_t open_stride = open_count ? tape->open_stride : (int64_t)(addresses[0] - addresses[-1]);
    for (const uint64_t *address = addresses; address < addresses + count; address++) {
        int64_t stride = (int64_t)(address[0] - address[-1]);
        /* A branch here would often be mispredicted, so the open run is written every time. */
        size_t goes_on = -(size_t)(stride == open_stride);
        at += (put_run(at, open_stride, open_count) - at) & ~goes_on;
        open_count = (open_count & goes_on) + 1;
        open_stride = stride;
    }
    *tape =
        (struct tape){tape->room - count, tape->length + count, at - tape->bytes, tape->capacity,
                      tape->bytes,        open_stride,          open_count};
}

/* Neighbouring runs never have the same stride. */
static bool pack_run(struct packed *runs, uint64_t code, uint32_t count)
{
    return packed_add(runs, code) &&
           (count == 1 || (packed_add(runs, code) && packed_add(runs, count - 2)));
}

bool tape_pack(const struct tape *tape, struct packed *runs)
{
    for (uint32_t at = 0; at < tape->size;) {
        uint32_t width = tape->bytes[at] & 0xf, count = tape->bytes[at] >> 4;
        uint64_t stored;
        memcpy(&stored, tape->bytes + at + 1, sizeof stored);
        at += 1 + width;
        if (!count) {
            memcpy(&count, tape->bytes + at, sizeof count);
            at += sizeof count;
        }
        if (!pack_run(runs, le64toh(stored) & UINT64_MAX >> (64 - 8 * width), count))
            return false;
    }
    return !tape->open_count ||
           pack_run(runs, packed_from_signed(tape->open_stride), tape->open_count);
}

void tape_free(struct tape *tape, struct budget *budget)
{
    budget_give_back(budget, tape->bytes, tape->capacity);
    *tape = (struct tape){0};
}
