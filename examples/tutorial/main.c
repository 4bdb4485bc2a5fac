/* The program of docs/tutorial.md. It calls the kernel a few times, and prints its fastest time. */
#include <stdio.h>
#include <time.h>

#include "norms.h"

enum { N = 512, CALLS = 20 };

static _Alignas(4096) double a[N * N], variance[N], sums[N];

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

int main(void)
{
    for (int i = 0; i < N * N; i++)
        a[i] = i % 7;
    for (int i = 0; i < N; i++)
        variance[i] = 1 + i % 5;
    double fastest = 0;
    for (int call = 0; call < CALLS; call++) {
        double start = milliseconds();
        norms(N, a, variance, sums);
        double took = milliseconds() - start;
        fastest = call == 0 || took < fastest ? took : fastest;
    }
    printf("sum %.3f, %d calls of at best %.3f ms\n", sums[0], CALLS, fastest);
    return 0;
}
