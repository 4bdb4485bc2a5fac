/* Finds the lanes that only pad the last iteration of a vector loop. */
#pragma once

#include "ir/pass/support.h"

/* Of one function. All zeros is empty. */
struct tails {
    struct map masks;   /* for an instruction, a vector of i1 that is false in its padding */
    struct map doubted; /* instructions that have padding, but run before its mask is known */
};

void tails_find(LLVMValueRef function, struct tails *tails);
void tails_free(struct tails *tails);
