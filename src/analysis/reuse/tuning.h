/* The hot loops are written once, in plain C and generic vectors, and compiled twice. */
#pragma once

#include <stdbool.h>

#define REUSE_INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define REUSE_TUNED __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))

/* Every processor with these has LZCNT too, for which not every compiler can ask. */
static inline bool reuse_can_tune(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}
#else
#define REUSE_TUNED

static inline bool reuse_can_tune(void)
{
    return false;
}
#endif
