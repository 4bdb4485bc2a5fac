/* Of 100 calls of area(), 25 throw. The other 75 lead to a flop in each of three functions. */
#include <cstdio>
#include <stdexcept>

#include "geometry.h"

extern "C" double scaled(double value, double factor);

int main()
{
    double sum = 0;
    int failures = 0;
    for (int side = -25; side < 75; side++) {
        try {
            sum += scaled(area(side, 2), 3);
        } catch (const std::domain_error &) {
            failures++;
        }
    }
    std::printf("%.0f %d\n", sum, failures);
}
