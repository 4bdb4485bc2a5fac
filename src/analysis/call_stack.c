/* A frame holds the address of its return address, and dies when the stack pointer is seen above
 * that. So a return, a longjmp and an exception's landing are one case. Three things need more:
 *
 * - A signal handler may run on another stack. Its frame lasts until the signal's return, or until
 *   a jump lands on the stack that it interrupted.
 * - A return that fits no frame has switched stacks, as swapcontext does. The old stack is parked
 *   under its innermost frame, where a later switch finds it. A jump switches only if it fits a
 *   parked stack, or lands far outside the running one.
 * - Without stack pointers, each return ends one frame, and jumps end none. */
#include "analysis/call_stack.h"

#include <string.h>

enum {
    RETURN_ADDRESS_BYTES = 8,
    FIRST_DEPTH = 16,
    FIRST_PARKED = 16,
    FAR = 1 << 16, /* a jump that lands this far above all frames is on another stack */
};

static void free_stack(struct budget *budget, struct call_stack *stack)
{
    budget_give_back(budget, stack->frames, stack->capacity * sizeof *stack->frames);
    *stack = (struct call_stack){0};
}

static uint64_t top_sp(const struct call_stack *stack)
{
    return stack->frames[stack->depth - 1].sp;
}

static void pop(struct call_stack *stack)
{
    const struct call_frame *frame = &stack->frames[--stack->depth];
    stack->mark = frame->mark;
    stack->signal_count -= frame->is_signal;
}

static void unwind(struct call_stack *stack, uint64_t sp)
{
    while (stack->depth && top_sp(stack) && top_sp(stack) < sp)
        pop(stack);
}

static void forget_outer_half(struct call_stack *stack)
{
    uint32_t half = stack->depth / 2;
    for (uint32_t i = 0; i < half; i++)
        stack->signal_count -= stack->frames[i].is_signal;
    stack->depth -= half;
    memmove(stack->frames, stack->frames + half, stack->depth * sizeof *stack->frames);
    stack->is_partial = true;
}

static bool push(struct call_stacks *stacks, uint64_t sp, uint32_t instruction, bool is_signal)
{
    struct call_stack *stack = &stacks->running;
    if (stack->depth == CALL_STACK_MAX_DEPTH)
        forget_outer_half(stack);
    if (stack->depth == stack->capacity) {
        uint32_t capacity = stack->capacity ? 2 * stack->capacity : FIRST_DEPTH;
        struct call_frame *frames =
            budget_grow(stacks->budget, stack->frames, stack->capacity * sizeof *frames,
                        capacity * sizeof *frames);
        if (!frames)
            return false;
        stack->frames = frames;
        stack->capacity = capacity;
    }
    stack->frames[stack->depth++] = (struct call_frame){sp, instruction, stack->mark, is_signal};
    stack->signal_count += is_signal;
    return true;
}

static uint32_t home_of(const struct call_stacks *stacks, uint64_t sp)
{
    return (sp * 0x9e3779b97f4a7c15 >> 32) & (stacks->parked_capacity - 1);
}

/* The stack that is parked there, or else a free slot, whose depth is 0. */
static struct call_stack *parked_slot(const struct call_stacks *stacks, uint64_t sp)
{
    uint32_t slot = home_of(stacks, sp);
    while (stacks->parked[slot].depth && top_sp(&stacks->parked[slot]) != sp)
        slot = (slot + 1) & (stacks->parked_capacity - 1);
    return &stacks->parked[slot];
}

static struct call_stack *find_parked(const struct call_stacks *stacks, uint64_t sp)
{
    struct call_stack *slot = stacks->parked_count ? parked_slot(stacks, sp) : NULL;
    return slot && slot->depth ? slot : NULL;
}

static struct call_stack unpark(struct call_stacks *stacks, struct call_stack *slot)
{
    struct call_stack taken = *slot;
    *slot = (struct call_stack){0};
    stacks->parked_count--;
    uint32_t mask = stacks->parked_capacity - 1;
    for (uint32_t i = (slot - stacks->parked + 1) & mask; stacks->parked[i].depth;
         i = (i + 1) & mask) {
        struct call_stack moved = stacks->parked[i];
        stacks->parked[i] = (struct call_stack){0};
        *parked_slot(stacks, top_sp(&moved)) = moved;
    }
    return taken;
}

static bool grow_parked(struct call_stacks *stacks)
{
    struct call_stack *old = stacks->parked;
    uint32_t old_capacity = stacks->parked_capacity;
    uint32_t capacity = old_capacity ? 2 * old_capacity : FIRST_PARKED;
    struct call_stack *parked = budget_take(stacks->budget, capacity * sizeof *parked);
    if (!parked)
        return false;
    stacks->parked = parked;
    stacks->parked_capacity = capacity;
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i].depth)
            *parked_slot(stacks, top_sp(&old[i])) = old[i];
    budget_give_back(stacks->budget, old, old_capacity * sizeof *old);
    return true;
}

/* Puts the running stack aside, and runs `next`. */
static bool switch_to(struct call_stacks *stacks, struct call_stack next)
{
    struct call_stack old = stacks->running;
    stacks->running = next;
    bool is_kept = old.depth && stacks->parked_count < CALL_STACK_MAX_PARKED;
    if (!is_kept || (2 * stacks->parked_count >= stacks->parked_capacity && !grow_parked(stacks))) {
        free_stack(stacks->budget, &old);
        return !is_kept;
    }
    struct call_stack *slot = parked_slot(stacks, top_sp(&old));
    stacks->parked_count += slot->depth == 0;
    free_stack(stacks->budget, slot);
    *slot = old;
    stacks->last_parked_sp = top_sp(&old);
    return true;
}

static bool resume(struct call_stacks *stacks, struct call_stack *slot, uint64_t sp)
{
    bool has_room = switch_to(stacks, unpark(stacks, slot));
    unwind(&stacks->running, sp);
    return has_room;
}

/* Whether `sp` is just what one of the frames returns with. */
static bool fits_a_frame(const struct call_stack *stack, uint64_t sp)
{
    for (uint32_t i = stack->depth; i-- > 0;) {
        if (stack->frames[i].sp + RETURN_ADDRESS_BYTES == sp)
            return true;
        if (stack->frames[i].sp > sp && !stack->signal_count)
            break;
    }
    return false;
}

/* The parked stack that `sp` goes on with: at its innermost frame or, for the one that was left
 * last, at any. */
static struct call_stack *stack_to_resume(const struct call_stacks *stacks, uint64_t sp)
{
    struct call_stack *slot = find_parked(stacks, sp - RETURN_ADDRESS_BYTES);
    if (slot)
        return slot;
    slot = find_parked(stacks, stacks->last_parked_sp);
    return slot && sp <= slot->frames[0].sp + RETURN_ADDRESS_BYTES && fits_a_frame(slot, sp) ? slot
                                                                                             : NULL;
}

static uint32_t innermost_signal(const struct call_stack *stack)
{
    uint32_t i = stack->depth - 1;
    while (!stack->frames[i].is_signal)
        i--;
    return i;
}

static void end_handler(struct call_stack *stack)
{
    for (uint32_t depth = innermost_signal(stack); stack->depth > depth;)
        pop(stack);
}

/* A jump out of a handler goes down if the handler's stack lies above the one it interrupted. It
 * then lands nearer to the interrupted frames than to the handler's. */
static bool leaves_higher_stack(const struct call_stack *stack, uint64_t sp)
{
    if (sp >= top_sp(stack))
        return false;
    /* Handlers may be nested on the higher stack. */
    uint32_t outer = innermost_signal(stack);
    for (uint32_t i = outer, left = stack->signal_count - 1; left;
         left -= stack->frames[i].is_signal)
        if (stack->frames[--i].is_signal && stack->frames[outer - 1].sp > top_sp(stack))
            outer = i;
    if (outer == 0)
        return top_sp(stack) - sp > FAR;
    if (stack->frames[outer - 1].sp > top_sp(stack))
        return false;
    while (outer > 1 && stack->frames[outer - 2].sp < sp)
        outer--;
    uint64_t below = stack->frames[outer - 1].sp;
    return sp <= below || sp - below < top_sp(stack) - sp;
}

static void land(struct call_stack *stack, uint64_t sp)
{
    while (stack->signal_count && leaves_higher_stack(stack, sp))
        end_handler(stack);
    unwind(stack, sp);
}

static void return_to_unseen_caller(struct call_stack *stack)
{
    stack->is_partial = true;
    stack->mark = 0;
}

static bool is_near_top(const struct call_stack *stack, uint64_t sp)
{
    return sp - top_sp(stack) + CALL_STACK_NEAR <= 2 * CALL_STACK_NEAR;
}

static bool take_return(struct call_stacks *stacks, uint64_t sp)
{
    struct call_stack *stack = &stacks->running;
    if (stack->depth && (!sp || !top_sp(stack))) {
        if (!stack->frames[stack->depth - 1].is_signal)
            pop(stack);
        return true;
    }
    if (stack->depth && (is_near_top(stack, sp) || fits_a_frame(stack, sp))) {
        land(stack, sp);
        return true;
    }
    struct call_stack *slot = sp ? stack_to_resume(stacks, sp) : NULL;
    if (slot)
        return resume(stacks, slot, sp);
    if (stack->depth)
        return switch_to(stacks, (struct call_stack){.is_partial = true});
    return_to_unseen_caller(stack);
    return true;
}

static bool take_jump(struct call_stacks *stacks, uint64_t sp)
{
    struct call_stack *stack = &stacks->running;
    if (!sp || !stack->depth || !top_sp(stack))
        return true;
    bool is_above_all = sp > stack->frames[0].sp && !stack->signal_count;
    if (is_above_all || sp < top_sp(stack)) {
        struct call_stack *slot = find_parked(stacks, sp - RETURN_ADDRESS_BYTES);
        if (slot && !is_near_top(stack, sp))
            return resume(stacks, slot, sp);
        if (is_above_all && sp - stack->frames[0].sp > FAR)
            return switch_to(stacks, (struct call_stack){.is_partial = true});
    }
    land(stack, sp);
    return true;
}

bool call_stacks_take_unusual(struct call_stacks *stacks, const struct trace_transfer *transfer)
{
    struct call_stack *stack = &stacks->running;
    uint64_t sp = transfer->sp;
    switch (transfer->kind) {
    case TRANSFER_CALL:
        if (sp)
            unwind(stack, sp + 1);
        return push(stacks, sp, transfer->instruction, false);
    case TRANSFER_RETURN:
        return take_return(stacks, sp);
    case TRANSFER_JUMP:
        return take_jump(stacks, sp);
    case TRANSFER_SIGNAL:
        /* The frame outlasts the handler's own return, which leads to the signal's. */
        return push(stacks, sp ? sp + RETURN_ADDRESS_BYTES : 0, transfer->instruction, true);
    default:
        if (stack->signal_count)
            end_handler(stack);
        else if (!stack->depth)
            return_to_unseen_caller(stack);
        unwind(stack, sp);
        return true;
    }
}

static bool switch_thread(struct call_stacks *stacks, uint32_t thread)
{
    size_t needed = (size_t)(thread > stacks->thread ? thread : stacks->thread) + 1;
    if (!table_reserve(stacks->budget, &stacks->threads, needed))
        return false;
    stacks->threads.items[stacks->thread] = stacks->running;
    stacks->running = stacks->threads.items[thread];
    stacks->threads.items[thread] = (struct call_stack){0};
    stacks->thread = thread;
    stacks->running.is_partial |= stacks->is_slice;
    return true;
}

bool call_stacks_take_event(struct call_stacks *stacks, const struct trace_event *event)
{
    if (event->kind == EVENT_THREAD && event->thread != stacks->thread)
        return switch_thread(stacks, event->thread);
    if (event->kind == EVENT_THREAD_END)
        free_stack(stacks->budget, &stacks->running);
    if (event->kind == EVENT_SLICE)
        stacks->is_slice = stacks->running.is_partial = true;
    return true;
}

void call_stacks_free(struct call_stacks *stacks)
{
    free_stack(stacks->budget, &stacks->running);
    for (size_t i = 0; i < stacks->threads.capacity; i++)
        free_stack(stacks->budget, &stacks->threads.items[i]);
    for (uint32_t i = 0; i < stacks->parked_capacity; i++)
        free_stack(stacks->budget, &stacks->parked[i]);
    table_free(stacks->budget, &stacks->threads);
    budget_give_back(stacks->budget, stacks->parked,
                     stacks->parked_capacity * sizeof *stacks->parked);
}

void call_stack_capture(const struct call_stack *stack, uint32_t instruction,
                        struct stack_capture *capture)
{
    memset(capture, 0, sizeof *capture);
    if (instruction != TRACE_NONE)
        capture->instructions[capture->count++] = instruction;
    uint32_t depth = stack->depth;
    for (; depth && capture->count < STACK_MAX_SHOWN; depth--)
        if (stack->frames[depth - 1].instruction != TRACE_NONE)
            capture->instructions[capture->count++] = stack->frames[depth - 1].instruction;
    capture->is_partial = stack->is_partial || depth > 0;
}
