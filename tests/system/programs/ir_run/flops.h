/* add(n) does n flops, and nothing else in these programs does any. */
#pragma once

__attribute__((noinline, unused)) static void add(long count)
{
    volatile double sum = 0;
    for (long i = 0; i < count; i++)
        sum = sum + 1;
}
