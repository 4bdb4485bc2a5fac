/* For code that is tuned for AVX2 and BMI. A hot loop that shifts by variable amounts is written
 * once, as ALWAYS_INLINE, and compiled twice: plainly, and in a function WITH_BIT_INSTRUCTIONS. */
#pragma once

#include "analysis/analysis.h"
#include "base/inline.h"

#ifdef __x86_64__
#define WITH_BIT_INSTRUCTIONS __attribute__((target("bmi,bmi2,popcnt")))
#else
#define WITH_BIT_INSTRUCTIONS
#endif

static inline bool can_use_avx2_and_bmi(const struct analysis_common *common)
{
#ifdef __x86_64__
    return !common->avoids_tuning && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") &&
           __builtin_cpu_supports("avx2");
#else
    return !common->avoids_tuning;
#endif
}
