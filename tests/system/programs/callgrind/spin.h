/* Inlined into calls.c, so that a function has lines in two files. */
#pragma once

static volatile double sink;

static inline __attribute__((always_inline)) void spin(int turns)
{
    for (int i = 0; i < turns; i++)
        sink += 1.0;
}
