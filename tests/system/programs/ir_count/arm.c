/* AArch64's own intrinsics, on 37 elements. test_ir_count.py has the counts. */
#include <arm_neon.h>
#include <arm_sve.h>

#define KERNEL __attribute__((noinline))

double x[64], y[64];
float pairs[8];
int64_t indices[64];

KERNEL float neon(void)
{
    float32x4x2_t both = vld2q_f32(pairs);
    return vaddvq_f32(vrecpsq_f32(both.val[0], both.val[1]));
}

KERNEL void sve_axpy(double a, int64_t n)
{
    for (int64_t i = 0; i < n; i += (int64_t)svcntd()) {
        svbool_t active = svwhilelt_b64(i, n);
        svst1(active, y + i, svmla_x(active, svld1(active, y + i), svld1(active, x + i), a));
    }
}

KERNEL double sve_gathered_sum(int64_t n)
{
    double sum = 0;
    for (int64_t i = 0; i < n; i += (int64_t)svcntd()) {
        svbool_t active = svwhilelt_b64(i, n);
        sum = svadda(active, sum, svld1_gather_index(active, x, svld1(active, indices + i)));
    }
    return sum;
}

int main(int argc, char **argv)
{
    (void)argv;
    sve_axpy(argc, 36 + argc);
    static volatile double result;
    result = sve_gathered_sum(36 + argc);
    result = neon();
    return 0;
}
