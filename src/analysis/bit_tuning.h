/* For hot loops that shift by variable amounts or count leading zeros. Such a loop is written once,
 * as ALWAYS_INLINE, and compiled twice: plainly, and in a function WITH_BIT_INSTRUCTIONS. */
#pragma once

#include "analysis/analysis.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define WITH_BIT_INSTRUCTIONS __attribute__((target("bmi,bmi2,lzcnt")))
#else
#define WITH_BIT_INSTRUCTIONS
#endif

/* Every processor with BMI2 has LZCNT too. */
static inline bool can_use_bit_instructions(const struct analysis_common *common)
{
#ifdef __x86_64__
    return !common->avoids_tuning && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2");
#else
    return !common->avoids_tuning;
#endif
}
