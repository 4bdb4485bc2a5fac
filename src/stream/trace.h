/* The event stream as analyses see it, whatever its source: one process's code, and the pieces of
 * its run in order.
 *
 * Time counts the instructions in the stream, from 1, over all threads. An instruction's accesses
 * have its time, loads before stores. Code and regions that are left out take no time and have no
 * steps or accesses, but their transfers and notices are there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "isa/flow.h"
#include "stream/segment.h"

#define TRACE_NONE UINT32_MAX

/* The counts that go with every part of a run; instructions are its time. */
struct trace_work {
    uint64_t flops, loads, stores, bytes_loaded, bytes_stored;
};

static inline void trace_work_add(struct trace_work *sum, const struct trace_work *work,
                                  uint64_t times)
{
    sum->flops += work->flops * times;
    sum->loads += work->loads * times;
    sum->stores += work->stores * times;
    sum->bytes_loaded += work->bytes_loaded * times;
    sum->bytes_stored += work->bytes_stored * times;
}

enum { TRACE_MAX_INSTRUCTION_BYTES = 15 };

/* What IR says of an instruction, beyond its work. Texts may be NULL. */
struct trace_remarks {
    const char *text; /* of an access, as LLVM prints it */
    struct trace_side {
        const char *global; /* that the address is derived from */
        bool is_constant_address;
    } sides[2];           /* of its load, and of its store */
    const char *variable; /* the source's name for what it allocates */
    const char *file;     /* where a local variable is declared, with `line` */
    uint32_t line;
};

struct trace_instruction {
    uint64_t address; /* in the process */
    struct place place;
    uint8_t length; /* 0 if unknown; it then occupies one byte */
    uint8_t flow;   /* enum isa_flow */
    bool has_bytes;
    uint8_t bytes[TRACE_MAX_INSTRUCTION_BYTES];
    bool is_inner_call; /* of IR: its basic block goes on at the next address, after the return */
    uint64_t taken_address; /* of IR's conditional branch: where it leads if it is taken */
    const struct trace_remarks *remarks; /* or NULL; they last as long as the analysis */

    /* These are filled in only for NEEDS_FUNCTIONS. */
    bool is_entry;     /* a jump here from another function is a call */
    uint32_t function; /* numbered densely */
};

/* The loads, or the stores, of one instruction. */
struct trace_site {
    uint32_t instruction;
    bool is_store;
};

/* Instructions that lie in a row, and run together. Only the last can transfer control, and all
 * are in one function. Blocks overlap freely, and one may stop anywhere. */
struct trace_block {
    uint64_t address;
    uint32_t bytes; /* at least 1 */
    uint32_t instruction_count, first_member;
    uint32_t function; /* only for NEEDS_FUNCTIONS */
    uint8_t flow;      /* of its last instruction */
    bool is_entry;     /* its first instruction is */
};

/* The tables only grow. They may move between two calls of an analysis, but not during one. */
struct trace_code {
    const struct trace_instruction *instructions;
    const struct trace_site *sites;
    const struct trace_block *blocks;
    const uint32_t *members;               /* the instructions of each block */
    const struct trace_work *block_work;   /* of one run of each block; only for NEEDS_WORK */
    const uint32_t *function_instructions; /* for each function, one of its instructions */
};

struct trace_sizes {
    uint32_t instructions, sites, blocks, functions;
};

/* An access's shape is its size, from 1 to 65,535 bytes, and these flags. It never wraps around
 * the address space. */
enum {
    SHAPE_SIZE = 0xffff,
    SHAPE_STORE = 1 << 16,
    SHAPE_NON_TEMPORAL = 1 << 17,
    SHAPE_STACK = 1 << 18, /* known from the instruction to go through the stack pointer */
    SHAPE_LANE = 1 << 19,  /* of a gather or scatter */
    /* A masked access, of at most 64 bytes. Its size reaches from its first to its last active
     * byte. With holes in between it also has SHAPE_HOLES, and an entry in `holes`. */
    SHAPE_MASKED = 1 << 20,
    SHAPE_HOLES = 1 << 21,
    SHAPE_CONTINUED = 1 << 22, /* a later piece of the load or store of a long memcpy or memset */
};

static inline uint32_t shape_size(uint32_t shape)
{
    return shape & SHAPE_SIZE;
}

struct trace_holes {
    uint64_t active; /* bit n stands for the byte at the access's address plus n */
    uint32_t access; /* its index in the stretch */
};

/* One run of a block. */
struct trace_step {
    uint32_t block;
    uint32_t time; /* of its last instruction */
};

enum transfer_kind {
    TRANSFER_CALL, /* in IR its instruction is TRACE_NONE if the caller is not instrumented */
    TRANSFER_RETURN,
    TRANSFER_JUMP,   /* an indirect one, as ends longjmp or the unwinding for an exception */
    TRANSFER_SIGNAL, /* a handler is entered; the instruction is the last that ran, or TRACE_NONE */
    TRANSFER_SIGNAL_RETURN, /* the interrupted code goes on; no instruction */
};

/* Takes effect after the instruction at its time. */
struct trace_transfer {
    uint64_t sp; /* afterwards, or 0 if it is unknown */
    uint32_t time, instruction;
    uint32_t kind;
};

/* Work of the instruction at that time, beyond its block's: that of active lanes, say. */
struct trace_extra {
    struct trace_work work;
    uint32_t time;
    uint64_t units; /* what it adds to the instruction's sum of kind PROFILE_UNITS */
};

enum notice_kind {
    NOTICE_ALLOCATE, /* from the malloc family or operator new */
    NOTICE_RELEASE,  /* of the allocation that starts at the address; `bytes` is 0 */
    NOTICE_RESIZE,   /* by realloc or mremap: `other` is the old address, and is not 0 */
    NOTICE_MAP,
    NOTICE_UNMAP,  /* any range: it may cut or cover several mappings, and modules too */
    NOTICE_STACK,  /* where the thread's stack is */
    NOTICE_MODULE, /* code is mapped here: `other` is its offset in the module's file */
    NOTICE_TAG,    /* the program named the object that holds the address; `bytes` may be 0 */
    /* These two come only from IR. */
    NOTICE_LOCAL,    /* an alloca has run; it displaces the locals that it overlaps */
    NOTICE_CATEGORY, /* the thread's tag for the steps that follow: `text`, or NULL */
};

/* News about memory. Takes effect after the instruction at its time. The allocator's own accesses
 * come before NOTICE_ALLOCATE and NOTICE_RESIZE, and after NOTICE_RELEASE. */
struct trace_notice {
    uint64_t address, bytes, other;
    uint32_t time, kind;
    uint32_t instruction; /* the allocator's caller, or TRACE_NONE */
    uint32_t module;
    const char *text; /* the allocator's name, or the tag; it lasts as long as the analysis */
};

/* A stretch has at most this many accesses, and as many steps. Each of their arrays can be read,
 * though not trusted, for TRACE_OVERREAD items past its end. */
enum { STRETCH_MAX = 4096, TRACE_OVERREAD = 64 };

/* A piece of one thread's run. The lists are in order of time. Their times are offsets: `origin`
 * plus one of them is the true time. The piece covers the offsets after `start`, up to `end`.
 * Transfers and notices may also be at `start`. Accesses and extras may also be at `end` + 1, for
 * an instruction that is still under way; its step follows in a later piece, unless it faults.
 * If a signal interrupts it, the signal's transfer is in a later piece too. */
struct trace_stretch {
    uint64_t origin;
    uint32_t start, end;

    uint32_t access_count;
    const uint64_t *addresses;
    const uint32_t *shapes, *sites, *times;
    uint32_t hole_count;
    const struct trace_holes *holes;

    uint32_t step_count, transfer_count, extra_count, notice_count;
    const struct trace_step *steps;
    const struct trace_transfer *transfers; /* may be missing without NEEDS_TRANSFERS */
    const struct trace_extra *extras;       /* likewise, NEEDS_WORK */
    const struct trace_notice *notices;     /* likewise, NEEDS_NOTICES */
};

/* One access in each iteration of a loop. It has no holes, and is no gather's. */
struct trace_lane {
    uint64_t address; /* in the first iteration */
    int64_t stride;   /* may be 0 or negative */
    uint32_t shape, site;
    uint32_t time; /* its instruction's place in the iteration, from 1 */
};

enum { LOOP_MAX_LANES = 64, LOOP_MAX_ACCESSES = 1 << 16, LOOP_MAX_ITERATIONS = 1 << 20 };

/* A piece in which one block runs again and again, and every address moves by a constant. Lane l
 * of iteration i, from 0, is at time start + i * period + lanes[l].time. It holds no transfers.
 *
 * The elements of a `rep` are a loop too, with no block and a period of 0: they take no time, and
 * belong to the instruction that is under way. */
struct trace_loop {
    uint64_t start;
    uint32_t block;                  /* or TRACE_NONE */
    uint32_t period;                 /* the block's instructions */
    uint32_t iterations, lane_count; /* there may be no lanes */
    const struct trace_lane *lanes;
    struct trace_work work; /* of one iteration; only for NEEDS_WORK */
};

enum event_kind {
    /* The pieces that follow are this thread's. Threads are numbered from 0 as they first come. */
    EVENT_THREAD,
    EVENT_THREAD_END, /* the present thread has no more pieces */
    /* Time jumps to the event's: a slice begins. This comes at most once, before any step. */
    EVENT_SLICE,
    /* With --phases: an interval has ended. `phase` is its label, or -1. */
    EVENT_INTERVAL,
};

struct trace_event {
    enum event_kind kind;
    uint64_t time; /* of the last instruction before it */
    uint32_t thread;
    int32_t phase;
};
