/* Volatile accesses, which are the same in IR and in machine code. */
#include <stdlib.h>
#include <string.h>

#include "sonde/region.h"

enum { N = 4096 };

_Alignas(4096) volatile double table[N];

static inline double twice(double value)
{
    return value * 2; /* inlined */
}

__attribute__((noinline)) void walk(volatile double *heap)
{
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < N; i++)
            table[i] = twice(heap[i]);
        for (int i = 0; i < N; i += 8)
            heap[i] = table[i * i % N];
    }
}

__attribute__((noinline)) void clear(char *bytes, size_t size)
{
    memset(bytes, 1, size);
}

int main(int argc, char **argv)
{
    (void)argv;
    double *heap = aligned_alloc(4096, N * sizeof *heap); /* heap */
    char *large = calloc(300000, argc);
    sonde_tag_data(large, "large");
    walk(heap);
    clear(large, (size_t)300000 * argc);
    large = realloc(large, 400000);
    clear(large, 100);
    free(large);
    free(heap);
    return 0;
}
