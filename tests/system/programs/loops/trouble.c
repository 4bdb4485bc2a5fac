/* Code of kinds that real programs have and kernels lack. With -DLIBRARY, the library for it. */
#include <sched.h>

#define FUNCTION __attribute__((noipa))

#ifdef LIBRARY
long library_loop(long count)
{
    long sum = 1;
    for (long i = 0; i < count; i++)
        sum = sum * sum + i;
    return sum;
}
#else
long library_loop(long count);

static char bytes[1 << 20];

FUNCTION void fill(void)
{
    char *to = bytes;
    long count = 16000;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory");
}

FUNCTION void copy_loop(void)
{
    for (int i = 0; i < 1000; i++) {
        char *to = bytes, *from = bytes + 8000;
        long count = 1000;
        __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    }
}

FUNCTION void scan_loop(void)
{
    for (int i = 0; i < 100; i++) {
        char *at = bytes;
        long count = 500;
        __asm__ volatile("repne scasb" : "+D"(at), "+c"(count) : "a"(1) : "memory", "cc");
    }
}

FUNCTION double term(int i)
{
    return i;
}

/* No vector register survives a call, so the sum lives on the stack. */
FUNCTION double spilled_sum(void)
{
    double sum = 0;
    for (int i = 0; i < 1000; i++)
        sum += term(i);
    return sum;
}

FUNCTION void sweep(void)
{
    for (int i = 0; i < 1 << 20; i += 64)
        (void)((volatile char *)bytes)[i];
}

int main(void)
{
    for (int i = 0; i < 1000; i++)
        fill();
    copy_loop();
    scan_loop();
    spilled_sum();
    for (int i = 0; i < 100; i++)
        sweep();
    for (int i = 0; i < 10; i++) /* line: caller */
        library_loop(10000);
    for (int i = 0; i < 20000; i++)
        sched_yield();
    return 0;
}
#endif
