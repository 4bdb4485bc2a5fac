#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

static inline unsigned random_below(uint64_t *state, unsigned limit)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (*state >> 33) % limit;
}

#define assert_close(a, b)                                                                         \
    do {                                                                                           \
        if (!(fabs((double)(a) - (double)(b)) < 1e-6))                                             \
            fail_msg("%s is %.9g, not %.9g", #a, (double)(a), (double)(b));                        \
    } while (0)
