/* A library with more thread-local data than the loader keeps in reserve. */
#include <pthread.h>

#include "flops.h"

static __thread volatile char room[1 << 16];

static void *work(void *unused)
{
    add(++room[0] ? 10 : 0);
    return unused;
}

void library_work(void)
{
    pthread_t thread;
    work(NULL);
    if (pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_join(thread, NULL);
}
