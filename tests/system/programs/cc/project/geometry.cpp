#include "geometry.h"

#include <stdexcept>

double area(double width, double height)
{
    if (width < 0 || height < 0)
        throw std::domain_error("a side is negative");
    return width * height;
}
