/* Programs that use up what a limit allows. */
#include "../cases.h"

static void *add_some(void *unused)
{
    add_up(10);
    return unused;
}

/* Takes every address but those of a few stacks, as glibc's arenas do, and then starts threads. */
CASE(addresses)
{
    enum { THREADS = 50, STACK_PAGES = 16 };
    char *stacks = map_pages(THREADS * STACK_PAGES, PROT_READ | PROT_WRITE);
    void *volatile first = malloc(1); /* so that the heap is there */
    free(first);
    for (size_t bytes = 1 << 30; bytes >= PAGE; bytes /= 2)
        while (mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
            continue;
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    for (int i = 0; i < THREADS; i++) {
        pthread_attr_setstack(&attributes, stacks + i * STACK_PAGES * PAGE, STACK_PAGES * PAGE);
        CHECK(pthread_create(&threads[i], &attributes, add_some, NULL) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

/* Leaves less room than Sonde has reserved, if run natively, and then wants it in small pieces. */
CASE(nearly_all)
{
    map_pages(800 << 8, PROT_NONE);
    for (int mebibytes = 800; mebibytes < 900; mebibytes++)
        map_pages(1 << 8, PROT_NONE);
}

/* Has that many children alive at once. */
CASE(children)
{
    int release[2], ready[2];
    char byte;
    CHECK(pipe(release) == 0 && pipe(ready) == 0);
    for (long i = 0; i < number_argument(0); i++) {
        if (fork() == 0) {
            close(release[1]);
            add_up(1);
            _exit(write(ready[1], "", 1) != 1 || read(release[0], &byte, 1) != 0);
        }
        CHECK(read(ready[0], &byte, 1) == 1);
    }
    close(release[1]);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

CASE(add)
{
    add_up(1);
}
