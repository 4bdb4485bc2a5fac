/* Two flops an element. */
void axpy(double *restrict y, const double *restrict x, double a, int count)
{
    for (int i = 0; i < count; i++)
        y[i] += a * x[i];
}
