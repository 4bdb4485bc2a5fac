/* Functions that the compiler takes apart: a parallel region, a split body, and a region. */
#include <sonde/region.h>

static volatile double sum;

__attribute__((noipa)) void work(int steps)
{
    for (int i = 0; i < steps; i++)
        sum = sum + 1.5;
}

__attribute__((noipa)) void parallel(void)
{
#pragma omp parallel num_threads(2)
    work(1);
}

/* As gcc splits a function: the head calls the body, and the body itself. */
void split(int depth);
__asm__(".text\n"
        ".type split, @function\n"
        "split: push %rax; call split.part.0; pop %rax; ret\n"
        ".size split, . - split\n"
        ".type split.part.0, @function\n"
        "split.part.0: dec %edi; jz 1f; call split.part.0; 1: ret\n"
        ".size split.part.0, . - split.part.0\n");

__attribute__((noipa)) void marked(void)
{
    sonde_region_begin("inner");
    work(2);
    sonde_region_end("inner");
}

__attribute__((noipa)) void first(void)
{
    marked();
}

__attribute__((noipa)) void second(void)
{
    marked();
    marked();
}

int main(void)
{
    parallel();
    split(4);
    first();
    second();
    return 0;
}
