/* Tests find lines by their comments. */
#include <stdlib.h>

static volatile double value = 1;

static inline __attribute__((always_inline)) void square(void)
{
    value = value * value; /* multiplies */
}

static inline __attribute__((always_inline)) void square_often(int times)
{
    for (int i = 0; i < times; i++)
        square(); /* calls square */
}

__attribute__((noinline)) void compute(int times) /* defines compute */
{
    square_often(times);   /* calls square_often */
    value = value + times; /* adds */
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 3; i++)
        compute(atoi(argv[argc - 1]));
    return 0;
}
