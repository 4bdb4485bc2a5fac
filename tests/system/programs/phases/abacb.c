/* Runs the kernels A B A C B. A and B are called; C is inlined in main, and so is a part of B. */
#include <stdio.h>

enum { SMALL = 512, LARGE = 1 << 18, ROUNDS = 400000 };

static double values[SMALL];
static unsigned table[LARGE];

__attribute__((noinline)) static double kernel_a(void)
{
    double sum = 0;
    for (unsigned i = 0; i < ROUNDS; i++)
        sum = sum * 0.5 + values[i % SMALL];
    return sum;
}

static inline __attribute__((always_inline)) unsigned scramble(unsigned x)
{
    return x * 1664525 + 1013904223;
}

__attribute__((noinline)) static unsigned kernel_b(unsigned x)
{
    for (unsigned i = 0; i < ROUNDS; i++) {
        x = scramble(x);
        table[(x >> 8) % LARGE] += i;
    }
    return x;
}

static inline __attribute__((always_inline)) unsigned kernel_c(unsigned x)
{
    for (unsigned i = 0; i < ROUNDS; i++)
        x ^= (x << 5) + (x >> 3) + i;
    return x;
}

int main(int count, char **arguments)
{
    (void)arguments;
    values[count] = count;
    double sum = kernel_a();
    unsigned x = kernel_b(count);
    values[x % SMALL] = 1;
    sum += kernel_a();
    x = kernel_b(kernel_c(x + (unsigned)sum));
    printf("%u\n", x + table[count]);
    return 0;
}
