/* Has no flops of its own, and has axpy() do 2,048. */
#include <stdio.h>

void axpy(double *y, const double *x, double a, int count);

int main(void)
{
    static double x[1024] = {5}, y[1024];
    axpy(y, x, 2, 1024);
    printf("%.0f\n", y[0]);
    return 0;
}
