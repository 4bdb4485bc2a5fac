/* Touches known numbers of pages. The first argument says how. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096 };

static char *map(long pages)
{
    return mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static inline __attribute__((always_inline)) void poke(volatile char *memory, long pages)
{
    for (long i = 0; i < pages; i++)
        memory[i * PAGE] = 1; /* the store */
}

__attribute__((noipa)) void touch(char *memory, long pages, long rounds)
{
    while (rounds--)
        poke(memory, pages);
}

__attribute__((noipa)) void calm(char *memory)
{
    touch(memory, 50, 20000);
    __asm__ volatile(""); /* no tail call */
}

__attribute__((noipa)) void burst(char *memory)
{
    touch(memory, 3000, 20);
    __asm__ volatile("");
}

static void *work(void *pages)
{
    touch(map((long)pages), (long)pages, 200000 / (long)pages);
    return NULL;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    char *memory = map(3000);
    if (strcmp(mode, "burst") == 0) {
        calm(memory);
        burst(memory);
        calm(memory);
    } else if (strcmp(mode, "remap") == 0) {
        for (int round = 0; round < 7; round++) {
            touch(memory, 3000, 1);
            munmap(memory, 3000 * PAGE);
            memory = map(3000);
        }
    } else if (strcmp(mode, "threads") == 0) {
        pthread_t threads[2];
        pthread_create(&threads[0], NULL, work, (void *)500L);
        pthread_create(&threads[1], NULL, work, (void *)1000L);
        pthread_join(threads[0], NULL);
        pthread_join(threads[1], NULL);
    } else if (strcmp(mode, "fork") == 0) {
        touch(memory, 3000, 20);
        if (fork() == 0)
            touch(memory, 700, 100);
        wait(NULL);
    } else {
        return 1;
    }
    return 0;
}
