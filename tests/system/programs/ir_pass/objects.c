/* Makes and ends data objects, and prints their addresses. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

int table[10];
volatile int three = 3;

int main(void)
{
    char fixed[24], sized[three];
    char *first = calloc(three, 10);
    printf("%p %p %p ", fixed, sized, first);
    char *second = realloc(first, 5000);
    void *aligned = NULL;
    int failed = posix_memalign(&aligned, 3, 64) && posix_memalign(&aligned, 64, 128);
    void *mapped = mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("%p %p %p\n", second, aligned, mapped);
    munmap(mapped, 4096);
    free(second);
    free(aligned);
    return failed;
}
