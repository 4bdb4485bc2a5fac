/* The shared memory through which one process image sends its event stream. It is a sparse file: a
 * header, a queue of messages, and a ring for each thread.
 *
 * Translated code writes a record to its thread's ring for each block that it runs: a few words,
 * mostly registers. A message says once how the block's addresses follow from those words. All else
 * goes through the queue, which the engine writes under its lock, so the queue alone gives the
 * order: a MESSAGE_TURN lets the reader take a ring up to some position. Before any news that
 * concerns other threads, every thread that has run gets a turn.
 *
 * A ring's cursor is stored after each record, so what has had no turn when the process dies can
 * still be read. */
#pragma once

#include <pthread.h>

#include "stream/segment.h"

/* A position that one side raises and the other waits for, asleep on the futex. */
struct gate {
    _Alignas(64) _Atomic uint64_t position;
    _Atomic uint32_t futex;
    _Alignas(64) _Atomic uint64_t awaited; /* or 0 */
};

/* True if the caller must now wake the futex's sleeper. */
static inline bool gate_opens(struct gate *gate)
{
    atomic_thread_fence(memory_order_seq_cst);
    uint64_t awaited = gate->awaited;
    if (!awaited || gate->position < awaited || !atomic_exchange(&gate->awaited, 0))
        return false;
    gate->futex++;
    return true;
}

/* True if the caller must now sleep while the futex holds `*value`, and then ask again. */
static inline bool gate_is_shut(struct gate *gate, uint64_t awaited, uint32_t *value)
{
    if (gate->position >= awaited)
        return false;
    *value = gate->futex;
    gate->awaited = awaited;
    return gate->position < awaited;
}

enum { RINGS_STATE_COMPONENTS = 24, RINGS_MAX_NAME_BYTES = 255, RINGS_NO_PATTERN = -1 };

/* The supervisor fills this in before the engine sees it. */
struct rings_orders {
    uint64_t skip;        /* tracing may start late, but not after this many instructions */
    uint64_t slice_entry; /* if set, only this entry of the region below is traced */
    int32_t slice_pattern;
    char slice_name[RINGS_MAX_NAME_BYTES + 1];
    bool stops_program; /* when the slice is over */
    bool wants_accesses, wants_transfers, wants_notices, wants_work;
};

struct rings_header {
    struct gate written, read; /* bytes of the queue */
    struct rings_orders orders;
    uint32_t state_bytes[RINGS_STATE_COMPONENTS]; /* of each xsave component above SSE */
    _Atomic bool is_done;                         /* the reader wants no more */
    _Atomic bool is_closed;                       /* and reads no more */
    pthread_mutex_t life; /* robust, and held by the supervisor: the kernel marks its death here */
};

enum {
    QUEUE_OFFSET = SEGMENT_PAGE,
    QUEUE_BYTES = 256 << 10,
    FIRST_RING_OFFSET = QUEUE_OFFSET + QUEUE_BYTES,
    /* The engine runs when a fragment starts in a granule that is not open. A fragment writes less
     * than a granule, so a ring's last one is never open. */
    RING_GRANULE = 64 << 10,
    RING_ORIGIN = 72 << 20, /* the cursor at a ring's first byte; its third byte is the granule */
    SMALL_RING_BYTES = 512 << 10,
    LARGE_RING_BYTES = 2 << 20,
};

/* The page before a ring's bytes. A position counts bytes over all laps. */
struct ring_head {
    _Atomic uint64_t cursor;
    /* If above the cursor: the end of the record of a loop or system call that is under way. */
    _Atomic uint64_t next_cursor;
    /* Instrumented code has these in place of the other fields: the address of the ring's first
     * byte, and a struct sonde_ir_ring (ir/abi.h). */
    _Atomic uint64_t ir_origin, ir_cursor, ir_limit, ir_loop_end;
    _Alignas(64) _Atomic uint8_t is_open[256]; /* the reader clears these to ask for a turn */
    struct gate read;
};

/* A record's first word. */
#define RECORD_HEADER(block, words) ((uint32_t)(block) << 8 | (words))
#define RECORD_NUMBER(header) ((header) >> 8)
#define RECORD_WORDS(header) ((header)&0xff)
enum { RECORD_MAX_WORDS = 255, RECORD_MAX_BLOCKS = 1 << 23 };
/* One record serves a loop of one block. The difference of these two words is its iterations; or,
 * if some of its addresses are not affine, how many words it has listed. The record's last words
 * are then repeated for each iteration. */
enum { LOOP_FIRST_COUNT = 1, LOOP_LAST_COUNT };

enum part_form {
    PART_PLAIN,
    PART_MASKED,      /* `detail` is the word with the mask */
    PART_PACKED,      /* likewise */
    PART_GATHER,      /* likewise; the indices follow it */
    PART_REPEATED,    /* from `detail`: the count before, the count after, and this address after */
    PART_SAVED_STATE, /* `detail` has the components asked for */
    PART_BIT_STRING,  /* `detail` has the bit's number */
    PART_LINE,
    PART_ROWS,  /* `detail` has their distance, unscaled */
    PART_LANES, /* no access: `detail` has the mask that the instruction's work depends on */
};

/* One of a block's accesses (isa/x86_sites.h). Its address is a word of the record plus the
 * displacement; word 0 counts as zero. */
struct part {
    int64_t displacement;
    uint32_t shape;      /* stream/trace.h; of one element if there are several */
    uint8_t instruction; /* from 0 in the block */
    uint8_t form, word, detail;
    uint8_t segment; /* a word that is added last, or 0 */
    uint8_t lanes, index_bytes, scale;
    uint8_t is_32_bit, unused[3];
};

/* In a loop, an affine part has no word. Its first address and its stride are sums of these; word 0
 * counts as one. */
struct term {
    int64_t factor;
    uint16_t part;
    uint8_t word, is_stride;
    uint32_t unused;
};

enum { BLOCK_MAX_PARTS = 256, BLOCK_MAX_TERMS = 512 };

enum message_type {
    MESSAGE_BLOCK,
    MESSAGE_RING, /* threads are numbered as in the segment */
    MESSAGE_TURN,
    MESSAGE_CUT,
    MESSAGE_THREAD_END,
    MESSAGE_TRANSFER,
    MESSAGE_NOTICE,
    MESSAGE_REGION,
    MESSAGE_SLICE,
    /* These are described in stream/ir_link.h. */
    MESSAGE_IR_UNIT,
    MESSAGE_IR_OBJECT,
    MESSAGE_IR_RESUME,
};

/* The body follows, and perhaps a tail. `bytes` is of all three, and a multiple of 8. */
struct message_header {
    uint16_t type, bytes;
    uint32_t thread;
};

/* Defines the next block number, from 0. Its parts follow, then its terms, then its code. */
struct message_block {
    uint64_t address;
    struct place place;
    int64_t sp_displacement; /* with `sp_word`: the stack pointer after a call, return or */
    uint16_t code_bytes, part_count, term_count;
    uint8_t word_count, sp_word;   /* indirect jump; 0 for other blocks */
    uint8_t is_loop, listed_words; /* the latter in each iteration */
    uint8_t unused[6];
};

struct message_ring {
    uint64_t offset, bytes; /* of its head in the file; of the ring after that page */
    int32_t tid;
    uint32_t is_left_out;
};

struct message_turn {
    uint64_t start, end; /* positions in one lap */
};

/* A signal stopped a block. Its record follows, and is not in the ring. Of a loop, the iterations
 * in the record are complete, and this tells of one more. */
struct message_cut {
    uint64_t undone;     /* of the next instruction: a gather's mask, or a rep's count */
    uint32_t code_bytes; /* that ran */
    uint8_t has_begun;   /* the next instruction has */
    uint8_t is_backward, unused[2];
};

struct message_transfer {
    uint64_t sp;
    uint32_t kind, unused; /* enum transfer_kind */
};

/* As struct trace_notice. A tag's text follows; for NOTICE_CATEGORY, `bytes` is 0 if there is none.
 */
struct message_notice {
    uint64_t address, bytes, other;
    uint64_t returns_to; /* from the allocator, or 0 */
    struct place place;  /* of that; or the module */
    uint32_t kind;
    int32_t allocator; /* in stream/allocators.h, or -1 */
};

enum region_change { REGION_OPENS, REGION_CLOSES, COUNTING_STARTS, COUNTING_STOPS };

/* The name follows, unless it is a function pattern's. */
struct message_region {
    uint32_t change;
    int32_t pattern;
};

/* Tracing starts, after so many instructions; or a region's slice is over. */
struct message_slice {
    uint64_t instructions;
    uint32_t is_over, unused;
};
