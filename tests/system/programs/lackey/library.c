/* work() goes through much of libc, by paths that depend on no address and no CPU feature. */
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 60 };

static double values[COUNT];
static char text[64];

/* The paths of libc's own allocator depend on what start-up has left in the heap. */
void *malloc(size_t size)
{
    static _Alignas(16) char heap[4 << 20];
    static size_t used;
    size_t start = used;
    used += (size + 15) & ~15UL;
    return used <= sizeof heap ? heap + start : NULL;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    void *moved = malloc(size);
    return old && moved ? memmove(moved, old, size) : moved;
}

void free(void *block)
{
    (void)block;
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

__attribute__((noinline)) int work(void)
{
    regex_t negative;
    int matches = regcomp(&negative, "^-[0-9]+\\.[0-9]*(e[-+][0-9]+)?$", REG_EXTENDED);
    for (int i = 0; i < COUNT; i++) {
        snprintf(text, sizeof text, "%.12Le", (long double)(tanh(i - 20.5) * i / 7));
        matches += regexec(&negative, text, 0, NULL, 0) == 0;
        values[i] = cbrt(strtod(text, NULL)) * (i % 3 - 1);
    }
    qsort(values, COUNT, sizeof *values, compare);
    regfree(&negative);
    return matches;
}

__attribute__((noinline)) void after_work(int matches)
{
    _exit(matches != 21); /* minus zero is one of them */
}

int main(void)
{
    after_work(work());
}
