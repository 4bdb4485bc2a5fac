/* Adds to a block the code that writes its record (stream/rings.h), and tells the reader what the
 * record means.
 *
 *     mov  %r14, %gs:spilled_cursor      the block does not use r14
 *     mov  %gs:cursor, %r14
 *     movq $header, %gs:(%r14)
 *     mov  %rsp, %gs:8(%r14)             one word serves all accesses through one register,
 *     push %rbx                          until that changes by more than a constant
 *     mov  16(%rsp), %rax
 *     lea  16(%r14), %r14
 *     mov  %r14, %gs:cursor              this makes the record count
 *     mov  %gs:spilled_cursor, %r14
 *
 * A fragment starts by checking that its ring has room for all its blocks. */
#pragma once

#include "engine/affine.h"
#include "engine/emit.h"
#include "engine/fragments.h"
#include "engine/points.h"

/* Which word has a value that was recorded earlier in the block, and how far that has moved. */
struct recorded {
    uint8_t word; /* or 0 */
    int64_t moved;
};

struct recorder {
    struct point *point; /* the state where code is now being emitted */
    struct message_block block;
    struct affine_loop plan;
    int cursor, scratch;
    uint8_t *header; /* in the code, to be filled in */
    uint8_t mask_word;
    struct recorded registers[REGISTER_COUNT];
    struct address last_sum; /* of a base and an index, without displacement */
    uint8_t last_sum_word;
};

/* How many of the instructions, at least one, can share a record. */
size_t recorder_fitting(const struct instruction *instructions, size_t count);

/* `point` is the one at the block's top. With a fragment, the block is its first. */
void recorder_begin(struct recorder *recorder, const struct instruction *instructions, size_t count,
                    struct point *point, struct fragment *fragment);
/* Before and after each instruction of a block that is no affine loop. */
void recorder_before(struct recorder *recorder, const struct instruction *instruction,
                     size_t index);
void recorder_after(struct recorder *recorder, const struct instruction *instruction);
/* Where the mask of the instruction at hand belongs, or NULL if nobody wants it. */
const struct address *recorder_mask_address(const struct recorder *recorder,
                                            struct address *address);
/* Before a last instruction that transfers control, or else after it. */
void recorder_commit(struct recorder *recorder, bool is_system_call);
/* When a system call has returned; this destroys rcx. */
void recorder_emit_call_made(void);

/* For a loop whose `plan` affine_analyse() has filled in, and whose count is in `reg`. */
void recorder_enter_loop(struct recorder *recorder, int reg);
void recorder_count_iteration(const struct recorder *recorder, int reg);
void recorder_leave_loop(const struct recorder *recorder, struct area *area);

/* Sends the block's description. */
void recorder_end(struct recorder *recorder, size_t code_bytes);
/* In the child of a fork, whose stream starts with no blocks. */
void recorder_restart(void);

/* Tells of the part of a block that ran before a signal. The thread has the guest's registers. */
void recorder_recover(struct thread *thread, const struct point *point);
