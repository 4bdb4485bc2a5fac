#include "norms.h"

void norms(long n, const double *a, const double *variance, double *restrict sums)
{
    for (long j = 0; j < n; j++)
        for (long i = 0; i < n; i++)
            sums[j] += a[i * n + j] * a[i * n + j] / variance[i];
}
