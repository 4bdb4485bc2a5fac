/* Recognises the masks with which the vectoriser folds a loop's remainder into the loop. */
#pragma once

#include "ir/pass/support.h"

/* The lane mask that `mask` is, or narrows, or is a permutation of; or NULL. */
LLVMValueRef lane_mask_behind(LLVMValueRef mask);
/* The same for the mask of a masked access, which may have become a constant. */
LLVMValueRef lane_mask_of_access(LLVMValueRef call, LLVMValueRef mask);
/* The lanes that are true in a constant of fixed length. */
unsigned true_lanes(LLVMValueRef mask);

bool is_mask(LLVMValueRef value);
/* Whether it only moves lanes about. */
bool is_permutation(LLVMValueRef value);
