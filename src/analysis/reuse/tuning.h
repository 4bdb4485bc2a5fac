/* Most hot loops are written once, in plain C and generic vectors, and compiled twice. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/inline.h"

#ifdef __x86_64__
#define REUSE_HAS_TUNING true
#define REUSE_TUNED __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))

/* Every processor with these has LZCNT too, for which not every compiler can ask. */
static inline bool reuse_can_tune(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}
#else
#define REUSE_HAS_TUNING false
#define REUSE_TUNED

static inline bool reuse_can_tune(void)
{
    return false;
}
#endif

typedef uint64_t four_words __attribute__((vector_size(32), may_alias, aligned(8)));
typedef uint32_t eight_halves __attribute__((vector_size(32), may_alias, aligned(4)));

#define EIGHT_BITS ((eight_halves){1, 2, 4, 8, 16, 32, 64, 128})
/* Of the eight words there. */
#define LOW_HALVES(words)                                                                          \
    __builtin_shufflevector(((const eight_halves *)(words))[0],                                    \
                            ((const eight_halves *)(words))[1], 0, 2, 4, 6, 8, 10, 12, 14)

/* The bits that are set in any element. */
ALWAYS_INLINE uint32_t any_bits(const eight_halves *vector)
{
    four_words words = (four_words)*vector;
    words |= __builtin_shufflevector(words, words, 2, 3, 0, 1);
    uint64_t bits = words[0] | words[1];
    return bits | bits >> 32;
}
