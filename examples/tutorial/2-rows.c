#include "norms.h"

void norms(long n, const double *a, const double *variance, double *restrict sums)
{
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++)
            sums[j] += a[i * n + j] * a[i * n + j] / variance[i];
}
