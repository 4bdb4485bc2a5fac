/* How an x86 form touches memory, and which register form is behind it. */
#pragma once

#include "throughput/model/x86_forms.h"

struct x86_access {
    unsigned loads, stores; /* a gather or scatter has one for each element */
    enum access_class kind;
    bool unfused; /* a vector operation with an immediate has no room for an address */
};

struct x86_access x86_access_of(const ZydisDecodedInstruction *instruction,
                                const ZydisDecodedOperand *operands);

enum { X86_TWIN_GUESSES = 5 };

/*
 * Writes `key` with a register in place of its memory operand. The guesses go from the likeliest
 * down, and the first that names a real form is right. False if this guess does not apply.
 */
bool x86_register_twin(const char *key, unsigned guess, char twin[UARCH_KEY_SIZE]);
