// Objects that inlined code of the C++ library makes and uses, the marker of a region, and a copy.
#include <sonde/region.h>
#include <vector>

struct counter {
    volatile int count;
    counter() : count(0)
    {
    }
    [[gnu::noinline]] int twice()
    {
        return 2 * count;
    }
};

[[gnu::noinline]] static double last(const std::vector<double> &values)
{
    return values.back();
}

struct text {
    char bytes[100];
} from, to;

int main(int argc, char **)
{
    sonde_region_begin("all");
    std::vector<double> values(argc * 10, 1.0);
    to = from;
    return counter().twice() + (last(values) != 1);
}
