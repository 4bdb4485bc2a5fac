/* A site's addresses as they are recorded, in a form that is quick to write: runs of one stride.
 *
 * A run is a byte, the stride in as many bytes as the low half of that says, and, if the high half
 * cannot hold the run's length and is 0, the length in four more. */
#pragma once

#include <endian.h>
#include <string.h>

#include "analysis/budget.h"
#include "profile/packed.h"

enum { TAPE_MOST_RUN_BYTES = 1 + 8 + 4, TAPE_SHORT_RUN = 15 };

/* All zeros is a tape that takes nothing. */
struct tape {
    uint32_t room; /* the strides that it will still take */
    uint32_t size, capacity;
    uint32_t length; /* in addresses */
    uint8_t *bytes;
};

/* False if memory ran out; the tape then takes no more. */
bool tape_grow(struct tape *tape, struct budget *budget);

/* The tape must have `room`. */
static inline void tape_add(struct tape *tape, struct budget *budget, int64_t stride,
                            uint64_t count)
{
    if (__builtin_expect(tape->capacity - tape->size < TAPE_MOST_RUN_BYTES, 0) &&
        !tape_grow(tape, budget))
        return;
    uint32_t taken = count < tape->room ? (uint32_t)count : tape->room,
             is_long = taken > TAPE_SHORT_RUN;
    uint64_t code = packed_from_signed(stride), stored = htole64(code);
    uint32_t width = (71 - __builtin_clzll(code | 1)) / 8;
    uint8_t *at = tape->bytes + tape->size;
    tape->room -= taken;
    tape->length += taken;
    tape->size += 1 + width + 4 * is_long;
    at[0] = (uint8_t)(width | (taken << 4 & (is_long - 1)));
    memcpy(at + 1, &stored, sizeof stored);
    memcpy(at + 1 + width, &taken, sizeof taken);
}

/* Adds its runs as in struct pattern_sequence. False if memory ran out. */
bool tape_pack(const struct tape *tape, struct packed *runs);
/* Leaves all zeros. */
void tape_free(struct tape *tape, struct budget *budget);
