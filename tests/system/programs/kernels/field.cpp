// Field::axpy() does 2*size flops a call.
#include <algorithm>
#include <cstdio>
#include <vector>

namespace grid
{
template <typename Real> struct Field {
    std::vector<Real> values = std::vector<Real>(1003, 1);

    __attribute__((noinline)) void axpy(Real factor, const Field &other)
    {
        std::transform(values.begin(), values.end(), other.values.begin(), values.begin(),
                       [factor](Real y, Real x) { return y + factor * x; });
    }
};
} // namespace grid

template <typename Real> static Real repeat(int times)
{
    grid::Field<Real> x, y;
    for (int i = 0; i < times; i++)
        y.axpy(Real(i), x);
    return y.values[0];
}

int main()
{
    std::printf("%d %d\n", int(repeat<float>(3)), int(repeat<double>(7)));
}
