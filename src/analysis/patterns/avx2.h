/* Faster ways through the two costly steps. Call the others only if the first says so. */
#pragma once

#include "analysis/patterns/state.h"

#ifdef __x86_64__

bool patterns_has_avx2(void);

/* Sets a bit for each of up to SIFT_WIDTH accesses of a stretch that is not stack traffic. False if
 * the stack's span has to change on the way. */
bool patterns_sift_avx2(const struct stack_span *stack, const uint64_t *addresses,
                        const uint32_t *shapes, size_t count, uint64_t *kept);

/* These take a site's BLOCK waiting addresses. */

/* Whether all their strides are equal. Also lowers `lowest` to the least of them. */
bool patterns_is_one_run_avx2(const uint64_t *addresses, uint64_t *lowest);
/* Overwrites `addresses[-2]`. False, with nothing added, if a stride needs a new slot or range. */
bool patterns_add_block_avx2(struct strides *strides, uint64_t *addresses);

#else

#define patterns_has_avx2() false
#define patterns_sift_avx2(...) false
#define patterns_is_one_run_avx2(...) false
#define patterns_add_block_avx2(...) false

#endif
