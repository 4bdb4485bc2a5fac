// Calls into another instrumented unit, into the C++ library, and of inline assembly.
#include <cstdio>

#include "callee.h"

int main(int argc, char **)
{
    for (int i = 0; i < 2 + argc; i++) {
        Counter *counter = new Counter(i);
        std::putchar('0' + counter->get());
        delete counter;
        asm volatile("nop");
        asm volatile("" ::: "memory");
    }
}
