/* Two loops with counts that are known by hand, and a burst in the working set. */
#include <sonde/region.h>
#include <stdlib.h>

enum { LENGTH = 20000, ROUNDS = 50, PAGE = 4096, BURST_PAGES = 600 };

double table[LENGTH];
int indices[LENGTH];

__attribute__((noipa)) double gather(void)
{
    double sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += 3 * table[indices[i]]; /* a < b && "</script><!--" */
    return sum;
}

__attribute__((noipa)) double divide(double value)
{
    for (int i = 0; i < LENGTH; i++)
        value = 7 / value;
    return value;
}

__attribute__((noipa)) void burst(volatile char *block)
{
    for (size_t page = 0; page < BURST_PAGES; page++)
        block[page * PAGE] = 1;
}

int main(void)
{
    for (int i = 0; i < LENGTH; i++)
        indices[i] = rand() % LENGTH;
    sonde_region_begin("solve");
    for (int round = 0; round < ROUNDS; round++) {
        gather();
        if (round == ROUNDS - 5)
            burst(malloc((size_t)BURST_PAGES * PAGE));
    }
    sonde_region_end("solve");
    for (int round = 0; round < ROUNDS; round++)
        divide(3);
    return 0;
}
