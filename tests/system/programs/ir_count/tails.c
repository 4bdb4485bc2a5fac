/* Loops whose remainder is folded into the last vector iteration. Each does the flops that its name
 * ends in, for each of its n iterations. */
#include <math.h>
#include <stdlib.h>

#define FOLDED _Pragma("clang loop vectorize_predicate(enable)")
#define KERNEL(name)                                                                               \
    __attribute__((noinline)) void name(double *restrict a, double *restrict b, double s, long n)

enum { SHORT = 7, ROOM = 4096 };

KERNEL(axpy_2)
{
    FOLDED for (long i = 0; i < n; i++) a[i] += s * b[i];
}

KERNEL(without_loads_1)
{
    FOLDED for (long i = 0; i < n; i++) a[i] = (double)i * s;
}

KERNEL(backwards_2)
{
    FOLDED for (long i = n - 1; i >= 0; i--) a[i] = sqrt(b[i]) / s;
}

KERNEL(pairs_2)
{
    FOLDED for (long i = 0; i < n; i++)
    {
        a[2 * i] = b[2 * i] * s;
        a[2 * i + 1] = b[2 * i + 1] * s;
    }
}

KERNEL(recurrence_2)
{
    double last = s;
    FOLDED for (long i = 0; i < n; i++)
    {
        double next = b[i] * s;
        a[i] = next - last;
        last = next;
    }
}

/* The condition always holds. */
KERNEL(conditional_2)
{
    FOLDED for (long i = 0; i < n; i++) if (b[i] * s >= 0) a[i] = a[i] / s;
}

/* Is unrolled, so that the masks are constants. It ignores n. */
KERNEL(unrolled_2)
{
    FOLDED for (long i = 0; i < SHORT; i++) a[i] += s * b[i];
}

#ifdef __aarch64__ /* which can keep the order of a sum, and so needs no additions of its own */
KERNEL(dot_2)
{
    double sum = 0;
    for (long i = 0; i < n; i++)
        sum += a[i] * b[i];
    a[0] = sum;
}
#endif

int main(int argc, char **argv)
{
    static double a[ROOM], b[ROOM];
    long n = atol(argv[argc - 1]);
    axpy_2(a, b, n, n);
    without_loads_1(a, b, n, n);
    backwards_2(a, b, n, n);
    pairs_2(a, b, n, n);
    recurrence_2(a, b, n, n);
    conditional_2(a, b, n, n);
    unrolled_2(a, b, n, n);
#ifdef __aarch64__
    dot_2(a, b, n, n);
#endif
    return 0;
}
