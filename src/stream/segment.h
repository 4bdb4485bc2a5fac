/* The shared memory in which one process image records what it runs.
 *
 * A segment is a sparse file: a header, then a log, then the threads' own pieces. The log says
 * once what each counter means; every thread has all the counters and adds to its own without
 * locks. The segment is complete after every store, so it serves whenever the process dies. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SEGMENT_PAGE = 4096,
    SEGMENT_LOG_OFFSET = SEGMENT_PAGE,
    SEGMENT_LOG_SHARE = 4, /* the log may fill the first quarter */
};

struct segment_header {
    _Atomic uint64_t log_bytes;     /* whole records only; stored with release order */
    _Atomic uint32_t state;         /* the present region state */
    _Atomic uint32_t lost_children; /* forked, but unable to reach the supervisor */
    _Atomic uint32_t lost_modules;  /* mapped, but not shown to the supervisor */
};

/* A region state is a region's number (0 outside all regions) and whether counting is off. */
#define STATE_OF(region, is_off) ((uint32_t)(region) << 1 | (is_off))
#define STATE_REGION(state) ((state) >> 1)
#define STATE_IS_OFF(state) ((state)&1)

/* Code, wherever it was loaded: an offset in a module's file, or an address in no module. */
struct place {
    uint64_t module, offset;
};

enum { ANONYMOUS_MODULE = 0, NO_COUNTER = 0 };

static inline bool places_are_equal(struct place a, struct place b)
{
    return a.module == b.module && a.offset == b.offset;
}

enum record_type {
    /* These give a counter its meaning. Counters are numbered from 1 in the order of the log. */
    RECORD_BLOCK,
    RECORD_EDGE,
    RECORD_UNITS,
    RECORD_ROUTINE_CALLS,
    RECORD_ROUTINE_BYTES,
    RECORD_REGION_ENTRIES,
    RECORD_CALL_LEAVES,
    RECORD_CALL_ARRIVES,
    /* These tell what happened. */
    RECORD_REGION,
    RECORD_COUNTER_PIECE,
    RECORD_SHARE_PIECE,
    RECORD_THREAD_START,
    RECORD_THREAD_END,
    RECORD_EXIT,
    RECORD_KILLED,
    RECORD_EXEC,
    RECORD_EXEC_UNFOLLOWED,
    RECORD_EXEC_FAILED,
    RECORD_STOPPED,
    RECORD_NOTE,
    RECORD_IR_UNIT,
};

/* The body follows, then `tail_bytes` of code or text, then padding to a multiple of 8. */
struct record_header {
    uint16_t type, body_bytes;
    uint32_t tail_bytes;
};

static inline uint64_t record_bytes(struct record_header header)
{
    return (sizeof header + header.body_bytes + (uint64_t)header.tail_bytes + 7) & ~UINT64_C(7);
}

/* Counts the runs of the instructions in the tail, of which only the last may transfer control.
 * Blocks overlap freely, and may be empty. */
struct record_block {
    struct place start;
    struct place target;   /* of a direct branch, jump or call at the end */
    uint32_t after_branch; /* if set, this is entered just when that block's branch is not taken */
    uint32_t unused;
};

/* Counts how often the indirect jump or call that ends a block went to one target. These also
 * count the block's runs: its own counter stays zero. */
struct record_edge {
    struct place target;
    uint32_t block, unused;
};

/* Sums the units (isa/x86_shape.h) of the instruction at a byte offset in a block. */
struct record_units {
    uint32_t block, offset;
};

enum routine { ROUTINE_MEMSET, ROUTINE_MEMCPY };

/* Counts the calls of a routine from one call site, or sums their length arguments. */
struct record_routine {
    struct place entry, returns_to;
    uint32_t routine, unused;
};

/* The call that opens a function's region runs just outside it. One counter is raised in the state
 * outside (RECORD_CALL_LEAVES) and one inside (RECORD_CALL_ARRIVES), to move the call over. */
struct record_call {
    struct place entry;
};

/* Gives the next so many counters the meanings that a unit describes (stream/ir_unit.h). They have
 * none if it is in ANONYMOUS_MODULE. */
struct record_ir_unit {
    struct place description;
    uint32_t counter_count, unused;
};

/* RECORD_REGION defines the next region number, from 1, as a name opened inside region `region`.
 * The name is the tail, or else the supervisor's function pattern number `pattern`.
 * RECORD_REGION_ENTRIES counts the openings of `region`. */
struct record_region {
    uint32_t region;
    int32_t pattern;
};

/* The next `bytes` of a thread's counters, or of its shares, are at `offset` in the segment. */
struct record_piece {
    uint64_t offset, bytes;
    uint32_t thread, unused;
};

/* The part of a counter that accrued in an earlier region state. What is left over belongs to the
 * present state. The first share with NO_COUNTER ends a thread's list. */
struct share {
    uint32_t counter, state;
    int64_t amount;
};

/* In RECORD_THREAD_END, when the thread did not end by an exit call of its own. */
enum { NO_EXIT_STATUS = -1 };

/* For the other records; a path or message is the tail. After vfork, a thread of another process
 * shares the segment, hence the pid. */
struct record_event {
    uint32_t thread;
    int32_t pid;
    int32_t value; /* a thread id, exit status or signal */
    uint32_t state;
};
