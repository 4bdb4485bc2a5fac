/* A site's addresses as they are recorded, in a form that is quick to write: runs of one stride.
 *
 * A run is a byte, the stride in as many bytes as the low half of that says, and, if the high half
 * cannot hold the run's length and is 0, the length in four more. */
#pragma once

#include "analysis/budget.h"
#include "profile/packed.h"

/* All zeros is a tape that takes nothing. */
struct tape {
    uint32_t room;   /* the strides that it will still take */
    uint32_t length; /* in addresses */
    uint32_t size, capacity;
    uint8_t *bytes;
    int64_t open_stride; /* of the last run, which is not in the bytes yet */
    uint32_t open_count;
};

/* These take as much as there is room for. When memory runs out, there is no more room. */
void tape_add_run(struct tape *tape, struct budget *budget, int64_t stride, uint64_t count);
/* `addresses[-1]` is the last that the tape has. */
void tape_add_addresses(struct tape *tape, struct budget *budget, const uint64_t *addresses,
                        uint32_t count);

/* Adds its runs as in struct pattern_sequence. False if memory ran out. */
bool tape_pack(const struct tape *tape, struct packed *runs);
/* Leaves all zeros. */
void tape_free(struct tape *tape, struct budget *budget);
