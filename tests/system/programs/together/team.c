/* Two threads gather from a table into a heap block that has an awkward name. */
#include <sonde/region.h>
#include <stdlib.h>

enum { COUNT = 100000, ROUNDS = 3 };

static volatile double table[COUNT];

int main(void)
{
    volatile double *out = malloc(COUNT * sizeof *out);
    sonde_tag_data(out, "two\nlines");
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for num_threads(2)
        for (long i = 0; i < COUNT; i++) {
            out[i] = table[i * 7919 % COUNT];
            out[i] = 0;
        }
    }
    free((void *)out);
    return 0;
}
