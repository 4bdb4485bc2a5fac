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
#include "engine/rings.h"

#define AT_RING(field) at_thread(SLOT_RING_HEAD + offsetof(struct ring_head, field))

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
    int listed;          /* the register that counts a loop's listed words, or NO_REGISTER */
    uint8_t *list_limit; /* in the code, to be filled in */
    uint8_t *header;     /* in the code, to be filled in */
    uint8_t mask_word, fixed_words; /* the latter come before the listed ones */
    struct recorded registers[REGISTER_COUNT];
    struct address last_sum; /* of a base and an index, without displacement */
    uint8_t last_sum_word;
};

/* How many of the instructions, at least one, can share a record. */
size_t recorder_fitting(const struct instruction *instructions, size_t count);

/* `point` is the one at the block's top. With a fragment, the block is its first. */
void recorder_begin(struct recorder *recorder, const struct instruction *instructions, size_t count,
                    struct point *point, struct fragment *fragment);
/* Before and after each instruction of a block that is not wholly affine. */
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

/* Sends the block's description. */
void recorder_end(struct recorder *recorder, size_t code_bytes);
/* In the child of a fork, whose stream starts with no blocks. */
void recorder_restart(void);

/* Tells of the part of a block that ran before a signal. The thread has the guest's registers. */
void recorder_recover(struct thread *thread, const struct point *point);

/* The rest is for loops, whose `plan` affine_analyse() has filled in (recorder_loops.c). */

/* One that is wholly affine has its count in `reg`. */
void recorder_enter_loop(struct recorder *recorder, int reg);
void recorder_count_iteration(const struct recorder *recorder, int reg);

/* Any other lists some addresses in each iteration, and needs one more register. */
bool recorder_can_list(const struct instruction *instructions, size_t count);
/* Returns the loop's head. */
const uint8_t *recorder_enter_listing_loop(struct recorder *recorder,
                                           const struct fragment *fragment,
                                           const struct instruction *instructions, size_t count);
/* Before its branch. */
void recorder_end_listed_iteration(struct recorder *recorder);

/* Commits the record of either kind, and gives back the registers. */
void recorder_leave_loop(const struct recorder *recorder, struct area *area);

/* For recorder_loops.c. */
struct address recorder_word_address(const struct recorder *recorder, int word);
uint8_t recorder_put_register(struct recorder *recorder, int reg);
struct recorded recorder_word_with(struct recorder *recorder, int reg);
