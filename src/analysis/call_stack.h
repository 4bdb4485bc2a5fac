/* The calls that are under way in each thread, kept from the stream's transfers (NEEDS_TRANSFERS).
 * A tail call leaves no frame, as in a debugger. call_stack.c tells how frames die. */
#pragma once

#include "analysis/budget.h"
#include "stream/trace.h"

enum {
    CALL_STACK_MAX_DEPTH = 1 << 22,  /* past this the outer half is forgotten */
    CALL_STACK_MAX_PARKED = 1 << 18, /* stacks that wait to be switched to; more are forgotten */
    CALL_STACK_NEAR = 512,           /* a stack pointer that moves no further is on its old stack */
    CALL_STACK_MARK_BITS = 31,
};

struct call_frame {
    uint64_t sp;          /* the frame is dead once the stack pointer is above this; 0 if unknown */
    uint32_t instruction; /* the call, or the last before a signal, which may be TRACE_NONE */
    uint32_t mark : CALL_STACK_MARK_BITS;
    uint32_t is_signal : 1;
};

struct call_stack {
    struct call_frame *frames; /* the outermost first */
    uint32_t depth, capacity;
    uint32_t signal_count; /* among the frames */
    /* The owner's own number. A call saves it, and it is restored when that frame dies. It is 0 in
     * a caller that was never seen. */
    uint32_t mark;
    bool is_partial; /* there may be callers outside frames[0] */
};

/* All zeros, with `budget` set, is the start of thread 0. */
struct call_stacks {
    struct call_stack running; /* the present thread's */
    struct budget *budget;
    uint32_t thread;
    bool is_slice;
    TABLE(struct call_stack) threads;
    struct call_stack *parked; /* a hash table, by the innermost frame's `sp` */
    uint32_t parked_count, parked_capacity;
    uint64_t last_parked_sp;
};

void call_stacks_free(struct call_stacks *stacks);

/* Those that return a bool return false if memory ran out. The stacks then stay sound. */

/* Give it every event. */
bool call_stacks_take_event(struct call_stacks *stacks, const struct trace_event *event);

bool call_stacks_take_unusual(struct call_stacks *stacks, const struct trace_transfer *transfer);

static inline bool call_stacks_take(struct call_stacks *stacks,
                                    const struct trace_transfer *transfer)
{
    struct call_stack *stack = &stacks->running;
    if (stack->depth == 0)
        return call_stacks_take_unusual(stacks, transfer);
    struct call_frame *top = &stack->frames[stack->depth - 1];
    if (transfer->kind == TRANSFER_CALL && transfer->sp < top->sp &&
        stack->depth < stack->capacity) {
        top[1] = (struct call_frame){transfer->sp, transfer->instruction, stack->mark, false};
        stack->depth++;
        return true;
    }
    if (transfer->kind == TRANSFER_RETURN && transfer->sp == top->sp + 8 && !top->is_signal) {
        stack->mark = top->mark;
        stack->depth--;
        return true;
    }
    if (transfer->kind == TRANSFER_JUMP && top->sp - transfer->sp <= CALL_STACK_NEAR)
        return true;
    return call_stacks_take_unusual(stacks, transfer);
}

/* Takes the stretch's transfers from number `*next` on that come before the instruction at the
 * offset `time`, so that `running` is the stack which that instruction runs on. UINT32_MAX takes
 * all that are left. */
static inline bool call_stacks_advance(struct call_stacks *stacks,
                                       const struct trace_stretch *stretch, uint32_t *next,
                                       uint32_t time)
{
    uint32_t i = *next;
    for (; i < stretch->transfer_count && stretch->transfers[i].time < time; i++)
        if (!call_stacks_take(stacks, &stretch->transfers[i]))
            return false;
    *next = i;
    return true;
}

enum { STACK_MAX_SHOWN = 64 };

/* The inner end of a stack, as findings keep it. */
struct stack_capture {
    uint32_t count;
    uint32_t instructions[STACK_MAX_SHOWN]; /* the innermost first, and then each call */
    bool is_partial;                        /* outer frames are unknown, or did not fit */
};

/* `instruction` is the one that is running, or TRACE_NONE. Unused entries are zeroed. */
void call_stack_capture(const struct call_stack *stack, uint32_t instruction,
                        struct stack_capture *capture);
