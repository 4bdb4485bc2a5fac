/* gcc -O2 splits this function into a head with the first test, and a body that the head calls. */
#include <stdio.h>

enum { CALLS = 100 };

double sums[8];
volatile int is_verbose;

int split(int count)
{
    if (count <= 0)
        return 7;
    for (int i = 0; i < count; i++) {
        sums[i] += 1;
        if (is_verbose) {
            printf("%d of %d\n", i, count);
            printf("%g after %d\n", sums[i], i);
            printf("%g before %d\n", sums[i], count);
            printf("%g\n", sums[0]);
            puts("and so on");
            puts("and so forth");
        }
    }
    return 7;
}

int (*volatile through_pointer)(int) = split;

int main(int argc, char **argv)
{
    for (int i = 0; i < CALLS; i++)
        through_pointer(5);
    if (argc > 1) /* callers that gain from inlining the head */
        return split(argc) + split(is_verbose) + !argv;
    return 0;
}
