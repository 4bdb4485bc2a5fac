// Callers use the constructor by an alias of its symbol.
#include "callee.h"

Counter::Counter(int start) : value(start)
{
}

int Counter::get() const
{
    return value;
}
