/* With n = 1003: axpy does 2n flops, gathered 2n, and sum n. thinned stores 335 elements. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sonde/region.h"

enum { N = 1003 };

double a[N], b[N], c[N];
int order[N];

__attribute__((noinline)) void axpy(double *restrict y, const double *restrict x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] += 3 * x[i];
}

__attribute__((noinline)) void gathered(double *restrict y, const double *restrict x, int n)
{
#pragma clang loop vectorize(enable)
    for (int i = 0; i < n; i++)
        y[i] = 3 * x[order[i]] + 1;
}

__attribute__((noinline)) void thinned(double *restrict y, int n)
{
#pragma clang loop vectorize(enable)
    for (int i = 0; i < n; i++)
        if (order[i] % 3 == 0)
            y[i] = 1;
}

__attribute__((noinline)) double sum(const double *x, int n)
{
    double total = 0;
    for (int i = 0; i < n; i++)
        total += x[i];
    return total;
}

static void *in_thread(void *count)
{
    gathered(a, b, *(int *)count);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    int n = N * argc;
    pthread_t thread;
    if (waitpid(-1, NULL, WNOHANG) != -1)
        return 1;
    for (int i = 0; i < N; i++)
        order[i] = i * 7 % N;
    sonde_region_begin("axpy");
    axpy(a, b, n);
    sonde_region_end("axpy");
    thinned(c, n);
    pthread_create(&thread, NULL, in_thread, &n);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(sum(a, n) != N);
    wait(NULL);
    return 0;
}
