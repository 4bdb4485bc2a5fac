#pragma once

/* For a hot loop that is written once, and compiled into a plain and a tuned function. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
