/* Stores to each byte of a page, and goes on into one that is not there. */
#include <stddef.h>
#include <sys/mman.h>

__attribute__((noinline)) void fill(volatile char *bytes, long count)
{
#pragma clang loop unroll(disable)
    for (long i = 0; i < count; i++)
        bytes[i] = 1;
}

int main(void)
{
    char *pages = mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, 4096, PROT_READ | PROT_WRITE);
    fill(pages, 8192);
    return 1;
}
