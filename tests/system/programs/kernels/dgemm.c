#include <cblas.h>

enum { N = 500 };
static double a[N * N], b[N * N], c[N * N];

int main(void)
{
    for (int i = 0; i < N * N; i++)
        a[i] = b[i] = 1;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
    return c[N * N - 1] != N;
}
