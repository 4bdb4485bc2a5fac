/* Makes one thread's calls and returns from the blocks that it runs. */
#pragma once

#include "supervise/drain/ir_forms.h"

/* One activation of an instrumented function. */
struct ir_frame {
    uint64_t address;
    uint32_t call;  /* the instruction that it is in, or TRACE_NONE */
    uint32_t depth; /* how many calls have been told, up to and with its own */
};

typedef ARRAY(struct ir_frame) ir_frames;

/* Before and after the block's step. Each adds at most two transfers. False if memory ran out. */
bool ir_frames_arrive(ir_frames *frames, const struct ir_form *form, uint64_t address,
                      struct draft *draft);
void ir_frames_depart(ir_frames *frames, const struct ir_form *form, struct draft *draft);
