/* The way back from the cache to the guest's own state.
 *
 * A point is a place in the cache where the guest is between two of its instructions. There is one
 * at every instruction that can fault, and never far to the next. A signal is delivered only at a
 * point: borrowed registers are put back, and the part of the block that has run is counted as a
 * shorter block of its own. So handlers see precise state, and counts stay exact. */
#pragma once

#include "engine/thread.h"
#include "stream/segment.h"

struct block {
    uint64_t pc;
    const uint8_t *bytes;
    struct place start;
    uint32_t counter, after_branch;
};

/* How far the block's record (recorder.h) has come. */
enum record_state {
    RECORD_NOT_BEGUN,
    RECORD_OPEN,
    RECORD_LOOPING,
    RECORD_LISTING,
    RECORD_COMMITTED
};

struct point {
    uint32_t code; /* offset in the cache */
    uint32_t block;
    uint16_t offset;        /* in the block, of the guest instruction that is next */
    uint16_t units_counter; /* less the block's; set if that instruction's measuring has begun */
    int8_t loop_register, address_register;   /* on loan, or NO_REGISTER */
    int8_t cursor_register, scratch_register; /* likewise */
    uint8_t stage;
    uint8_t record, record_words; /* once it is committed, only a fault may stop here */
    bool is_counted : 1;          /* the block's counter has been raised for this run */
    bool has_spilled_rcx : 1;
    bool has_flags_in_rax : 1; /* and has spilled rax */
};

/* Starts a block, and returns the point at its top. */
struct point points_begin_block(struct block block);
const struct block *point_block(const struct point *point);

/* Records the point at the end of the hot area. */
const struct point *points_mark(struct point point);
/* Safe in a signal handler. NULL if there is no point at just that address. */
const struct point *point_at(const uint8_t *code);

/* Turns the thread's saved state, which is the cache's at the point, into the guest's. */
void points_recover(struct thread *thread, const struct point *point);
