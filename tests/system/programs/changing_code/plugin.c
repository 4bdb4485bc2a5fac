/* Built twice, with the same layout but another NAME and VALUE. */
#ifndef NAME
#define NAME first
#define VALUE 1
#endif

__attribute__((noinline)) static int NAME(void)
{
    volatile int value = VALUE;
    return value;
}

int entry(void)
{
    return NAME() * 10;
}
