/* One access pattern in each function, which the first argument names. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 4096, THREADS = 4 };

static double data[COUNT * 4];
static int order[COUNT];

__attribute__((noinline)) void gather(void)
{
    for (int at = 0; at < COUNT; at += 4)
        __asm__ volatile("vmovdqu (%1), %%xmm1; vpcmpeqd %%ymm2, %%ymm2, %%ymm2;"
                         "vgatherdpd %%ymm2, (%0, %%xmm1, 8), %%ymm0"
                         :
                         : "r"(data), "r"(&order[at])
                         : "xmm0", "xmm1", "xmm2", "memory");
}

__attribute__((noinline)) double unrolled(const volatile double *from)
{
    double sum = 0;
    for (int at = 0; at < COUNT; at += 4)
        sum += from[at] + from[at + 1] + from[at + 2] + from[at + 3];
    return sum;
}

__attribute__((noinline)) int recursive(int depth)
{
    int local = depth;
    return depth < 2 ? local : recursive(local - 1) + recursive(local - 2);
}

__attribute__((noinline)) void *share(void *first)
{
    for (volatile double *at = first; at < (double *)first + COUNT; at += 2)
        *at = 1;
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    for (size_t at = 0; at < THREADS; at++)
        pthread_create(&threads[at], NULL, share, &data[at * COUNT]);
    for (size_t at = 0; at < THREADS; at++)
        pthread_join(threads[at], NULL);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (int at = 0; at < COUNT; at++)
        order[at] = at * at % 1021;
    if (strcmp(name, "gather") == 0)
        gather();
    if (strcmp(name, "unrolled") == 0)
        return unrolled(data) != 0;
    if (strcmp(name, "recursive") == 0)
        return recursive(15) != 610;
    if (strcmp(name, "threads") == 0)
        run_threads();
    return 0;
}
