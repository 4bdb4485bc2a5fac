/* A guest thread as the engine sees it. The guest keeps %fs; %gs points to its `struct thread`,
 * which is how translated code reaches scratch space and counters without a free register. */
#pragma once

#include <signal.h>

#include "engine/cpu.h"
#include "engine/zone.h"
#include "stream/channel.h"

/* In the order of their encoding. */
enum reg { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };
enum { REGISTER_COUNT = 16, NO_REGISTER = -1 };

/* A watched function (hooks.h) is entered in stages, each a fragment of its own. */
enum stage { STAGE_REGION, STAGE_ROUTINE, STAGE_CODE };

enum { DIRECTION_FLAG = 0x400 };
enum { SIGNAL_COUNT = 64, MAX_PENDING_SIGNALS = 8 };

/* The kernel's struct sigaction, which differs from libc's. */
struct signal_action {
    uint64_t handler, flags, restorer, mask;
};

struct pending_signal {
    siginfo_t info;
    uint64_t trap_number, error_code, fault_address;
    bool is_forced; /* raised by the guest's own instruction: blocking or ignoring it is fatal */
};

struct thread_signals {
    struct pending_signal pending[MAX_PENDING_SIGNALS];
    uint64_t guest_mask; /* valid while signals are pending or held: the kernel's differs then */
    uint64_t wait_mask;  /* of the sigsuspend or the like that the first of them interrupted */
    bool has_wait_mask;
    bool is_stepping;
    stack_t alternate_stack;       /* the guest's; the kernel knows only the engine's */
    struct signal_action *actions; /* the guest's, indexed from 0 for signal 1 */
    struct signal_action own_actions[SIGNAL_COUNT];
};

/* A call of a function that is a region, in progress. */
struct open_function {
    uint64_t entry_sp;
    uint32_t name;
};

struct extent {
    uint64_t start, end;
};

/* The outermost call of an allocator, in progress (notices.h). */
struct allocator_call {
    uint64_t entry_sp; /* 0 if there is none */
    uint64_t returns_to, first_argument, bytes;
    struct extent unmapped;
    uint16_t allocator;
};

/* The writer's side of a ring (rings.h). */
struct thread_ring {
    size_t bytes; /* 0 if there is none */
    uint64_t offset, lap_start, published;
    bool is_announced;
};

/* Tables that turn one byte of a mask into units; see measure.h. */
enum { UNIT_TABLE_COUNT = 7 };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): switch.S fixes the order */
struct thread {
    /* The guest's state while the engine runs. */
    uint64_t registers[REGISTER_COUNT], flags, fs_base;

    /* For switch.S. */
    struct thread *self;
    uint8_t *stack_top;
    const uint8_t *resume_at, *after_syscall;
    uint32_t syscall_number;
    volatile uint32_t pending_count;

    /* For translated code. */
    void (*enter_engine)(void), (*syscall_gate)(void);
    uint64_t spilled_rax, spilled_rcx;
    uint64_t spilled_loop_register, spilled_briefly; /* within one guest instruction */
    uint64_t target;                                 /* of the indirect branch under way */
    uint64_t measured;                               /* a mask, or rcx before a rep */
    uint32_t exit;                                   /* by which the cache was left */

    _Alignas(64) struct fp_state fp;
    uint64_t not_region_top; /* ~entry_sp of the innermost open function or allocator */
    uint64_t spilled_cursor, spilled_scratch; /* within one block */
    volatile int64_t fuel;                    /* see slices.h */
    uint16_t unit_tables[UNIT_TABLE_COUNT][256];

    /* Where the guest is while the engine runs. */
    uint64_t pc;
    enum stage stage;
    const struct point *interrupted_at;

    struct thread_signals signals;
    struct open_function open_functions[MAX_FUNCTION_PATTERNS];
    uint32_t open_function_count;
    struct thread_ring ring;
    struct allocator_call allocation;
    struct extent stack, last_mapped; /* by a call of mmap, which may be for a new thread's stack */

    uint32_t number; /* in the segment */
    int32_t pid, tid;
    bool borrows_memory; /* a process of its own in its parent's memory, as after vfork */
    bool parent_waits;   /* and the parent will retire it */
    bool must_clear_handlers;
    bool is_traced;       /* it has asked for a debugger */
    bool exec_is_pending; /* if the thread runs on, an exec that was not followed has failed */

    /* How much of each part of the slot is in use. */
    size_t counter_bytes, seen_bytes, share_bytes, share_count, index_bytes, scratch_bytes;
    bool is_live;
    volatile bool is_reusable;
};

/* The parts of a thread's slot, as offsets from its `struct thread`. Its stacks lie below. */
#define SLOT_COUNTERS (16 * KIB)
#define SLOT_MAX_COUNTER_BYTES (64 * MIB)
/* The ring lies here, at RING_ORIGIN. */
#define SLOT_SEEN (80 * MIB) /* this and the next two are for shares.c */
#define SLOT_SHARES (144 * MIB)
#define SLOT_MAX_SHARE_BYTES (64 * MIB)
#define SLOT_INDEX (208 * MIB)
#define SLOT_SCRATCH (240 * MIB) /* for the arguments of an exec */
#define SLOT_MAX_SCRATCH_BYTES (15 * MIB)

static inline void *thread_part(const struct thread *thread, size_t offset)
{
    return (uint8_t *)thread + offset;
}

static inline volatile uint64_t *thread_counters(const struct thread *thread)
{
    return thread_part(thread, SLOT_COUNTERS);
}

/* A thread with its stacks but no counters yet, or NULL if memory or slots ran out. */
struct thread *thread_create(void);
/* Makes it the calling thread's own: sets %gs and the stack for the engine's signal handler. */
void thread_adopt(struct thread *thread);
/* Sets `pid` and `tid` to the caller's. */
void thread_learn_ids(struct thread *thread);
/* NULL before the first thread_adopt(). */
struct thread *thread_current(void);
/* Frees all but the stacks. The slot serves again once `is_reusable` is set. */
void thread_retire(struct thread *thread);
/* Frees the counters, what depends on them, and the ring. */
void thread_drop_counters(struct thread *thread);
/* For the child of a fork. */
void thread_forget_others(struct thread *survivor);
/* The live threads: starts after NULL and ends with NULL. */
struct thread *thread_next(const struct thread *previous);
