/* Thread n, in the order of creation, does 100,000*n flops, all in the same code at once. */
#include <pthread.h>

enum { THREADS = 4 };
static pthread_barrier_t all_started;

static void *add(void *number)
{
    volatile double sum = 0;
    pthread_barrier_wait(&all_started);
    for (long i = 0; i < 100000 * (long)number; i++)
        sum = sum + 1;
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_started, NULL, THREADS);
    for (long n = 1; n <= THREADS; n++)
        pthread_create(&threads[n - 1], NULL, add, (void *)n);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
