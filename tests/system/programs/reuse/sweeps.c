/* sweeps LINES TIMES [LINES TIMES]: loads from each line of an array in turn, so many times over.
 * A second pair of numbers is for a second thread, with the same array. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

static const volatile char *array;

__attribute__((noinline)) void sweep(long lines, long times)
{
    const volatile char *own = array;
    for (long t = 0; t < times; t++)
        for (long i = 0; i < lines; i++)
            (void)own[64 * i];
}

static void *run(void *words)
{
    sweep(strtol(((char **)words)[0], NULL, 10), strtol(((char **)words)[1], NULL, 10));
    return NULL;
}

int main(int argc, char **argv)
{
    array = mmap(NULL, 1L << 32, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pthread_t other;
    if (array == MAP_FAILED || (argc > 3 && pthread_create(&other, NULL, run, argv + 3)))
        return 1;
    run(argv + 1);
    return argc > 3 ? pthread_join(other, NULL) : 0;
}
