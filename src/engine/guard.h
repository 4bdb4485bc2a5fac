/* The tests that translated code makes on its way through an indirect branch. The guest's flags may
 * be live there, so they use only lea, bswap and branches on rcx, which they destroy. */
#pragma once

#include "engine/emit.h"

enum { GUARD_MAX_BYTES = 28 };

/* Goes on if rcx is `expected`, else to `otherwise`, which is at most 96 bytes away. */
void emit_guard(uint64_t expected, const uint8_t *otherwise);
/* Gives rcx back its value after that guard has failed. */
void emit_guard_undone(struct area *area, uint64_t expected);

/* Starts a landing pad: code for one target of an indirect branch. Returns where to enter it, just
 * behind a jump to `next` that serves as its guard's `otherwise`. */
const uint8_t *emit_pad_start(const uint8_t *next);

/* Leaves in rcx its top byte, which is zero unless it is negative or huge. */
void emit_sign_byte_of_rcx(struct area *area);

/* Goes to `left` if the stack pointer, once `popped` more bytes are off it, is above the entry of
 * the innermost function that is a region. However a function is left (by a return, longjmp or an
 * exception), an indirect branch does it with such a stack pointer. */
void emit_function_exit_check(int32_t popped, const uint8_t *left);
