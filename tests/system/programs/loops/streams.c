/* Two threads each sweep an array of their own 4 times, inside a region, and then once outside. */
#include <pthread.h>
#include <sonde/region.h>

enum { COUNT = 32768, SWEEPS = 4 };

double first[COUNT] __attribute__((aligned(64))), second[COUNT] __attribute__((aligned(64)));

static inline __attribute__((always_inline)) double add_up(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) /* line: inner */
        sum += values[i];
    return sum;
}

static volatile int count = COUNT, sweeps = SWEEPS;
static volatile double sink;

__attribute__((noinline)) void sweep(const double *values)
{
    sink = add_up(values, count); /* line: caller */
}

static void *work(void *values)
{
    for (int i = 0; i < sweeps; i++)
        sweep(values);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    sonde_region_begin("both");
    pthread_create(&thread, NULL, work, second);
    work(first);
    pthread_join(thread, NULL);
    sonde_region_end("both");
    sweep(first);
    return 0;
}
