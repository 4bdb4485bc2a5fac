/* A fixed amount of branchy work with calls, split among as many threads as the argument says. */
#include <stdio.h>
#include <stdlib.h>

enum { NUMBERS = 6000000 };

__attribute__((noinline)) static int collatz_steps(unsigned long n)
{
    int steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

int main(int argc, char **argv)
{
    long steps = 0;
#pragma omp parallel for reduction(+ : steps) schedule(static, 1000)                               \
    num_threads(argc > 1 ? atoi(argv[1]) : 1)
    for (int n = 1; n <= NUMBERS; n++)
        steps += collatz_steps(n);
    printf("%ld\n", steps);
    return 0;
}
