#pragma once

/* One flop. Throws std::domain_error, before that flop, if a side is negative. */
double area(double width, double height);
