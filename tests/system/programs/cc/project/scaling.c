/* One flop. */
double scaled(double value, double factor)
{
    return value * factor;
}
