/* Uses memory that is no object's: its own break, or with an argument its parent's block. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argv;
    volatile long *data = argc > 1 ? malloc(8) : sbrk(8);
    if (argc > 1 && fork() != 0)
        return wait(NULL) < 0; /* NOLINT(clang-analyzer-unix.Malloc): the process ends */
    for (int i = 0; i < 100000; i++)
        *data = i;
    return 0;
}
