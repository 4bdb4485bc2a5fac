#pragma once

/* `a` is n by n, stored by rows. Adds a[i][j]^2 / variance[i] to sums[j], for all i and j. */
void norms(long n, const double *a, const double *variance, double *restrict sums);
