/* Only instrumented code has frames here. A call is told when its callee is entered, and belongs to
 * the call that the innermost frame is in, so a callback's caller is whoever called the library.
 *
 * Exceptions and longjmp skip returns. But after a call a block says which frame it is in, and all
 * above that one are then over. A frame that is unknown was entered before a fork, or on another
 * stack. The stack pointers that analyses get are made up from the depth. */
#include "supervise/drain/ir_frames.h"

#define FIRST_SP (UINT64_C(1) << 62)
enum {
    RETURN_ADDRESS_BYTES = 8,
    FRAME_BYTES = 16,
    SAME_STACK_BYTES = 64 << 10, /* a new frame this near above an old one has replaced it */
};

static uint32_t depth_of(const ir_frames *frames)
{
    return frames->count ? frames->items[frames->count - 1].depth : 0;
}

static void tell(struct draft *draft, enum transfer_kind kind, uint32_t depth, uint32_t instruction)
{
    uint64_t sp = FIRST_SP - (uint64_t)depth * FRAME_BYTES;
    draft->transfers[draft->transfer_count++] = (struct trace_transfer){
        sp + (kind == TRANSFER_RETURN ? RETURN_ADDRESS_BYTES : 0), draft->time, instruction, kind};
}

static void keep_frames(ir_frames *frames, size_t count, uint32_t instruction, struct draft *draft)
{
    uint32_t before = depth_of(frames);
    frames->count = count;
    if (depth_of(frames) < before)
        tell(draft, TRANSFER_RETURN, depth_of(frames) + 1, instruction);
}

static bool enter(ir_frames *frames, uint64_t address, struct draft *draft)
{
    size_t count = frames->count;
    while (count && address - frames->items[count - 1].address < SAME_STACK_BYTES)
        count--;
    keep_frames(frames, count, TRACE_NONE, draft);
    struct ir_frame frame = {address, TRACE_NONE, depth_of(frames) + 1};
    tell(draft, TRANSFER_CALL, frame.depth, count ? frames->items[count - 1].call : TRACE_NONE);
    return array_push(frames, frame);
}

static bool resume(ir_frames *frames, uint64_t address, struct draft *draft)
{
    size_t count = frames->count;
    while (count && frames->items[count - 1].address != address)
        count--;
    struct ir_frame unknown = {address, TRACE_NONE, depth_of(frames)};
    if (!count)
        return array_push(frames, unknown);
    keep_frames(frames, count, TRACE_NONE, draft);
    frames->items[count - 1].call = TRACE_NONE;
    return true;
}

bool ir_frames_arrive(ir_frames *frames, const struct ir_form *form, uint64_t address,
                      struct draft *draft)
{
    return form->frame_roles & FRAME_ENTERS ? enter(frames, address, draft)
                                            : resume(frames, address, draft);
}

void ir_frames_depart(ir_frames *frames, const struct ir_form *form, struct draft *draft)
{
    if (frames->count && form->frame_roles & FRAME_CALLS)
        frames->items[frames->count - 1].call = form->last_instruction;
    else if (frames->count && form->frame_roles & FRAME_LEAVES)
        keep_frames(frames, frames->count - 1, form->last_instruction, draft);
}
