/* Each iteration of first() is one flop, and each of second() is two. */
#include <stdlib.h>

volatile double value = 1;

void first(long count)
{
    for (long i = 0; i < count; i++)
        value = value + 1;
}

void second(long count)
{
    for (long i = 0; i < count; i++)
        value = value / 2 + 1;
    /* a later edit goes here */
}

int main(int argc, char **argv)
{
    first(strtol(argv[1], NULL, 10));
    second(strtol(argv[2], NULL, 10));
    return argc - 3;
}
