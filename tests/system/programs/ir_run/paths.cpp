// Calls that end by a return, an exception or longjmp, and calls back from a library.
#include <csetjmp>
#include <cstdlib>

#include "flops.h"

#define KEPT extern "C" __attribute__((noinline))

static std::jmp_buf landing;

KEPT void thrower()
{
    add(1);
    throw 1;
}

KEPT void jumper()
{
    add(20);
    std::longjmp(landing, 1);
}

KEPT void middle(void (*next)())
{
    next();
    add(99);
}

KEPT int compare(const void *, const void *)
{
    add(300);
    return 0;
}

KEPT void sorter()
{
    int pair[] = {1, 2};
    std::qsort(pair, 2, sizeof *pair, compare);
    std::qsort(pair, 2, sizeof *pair, compare);
}

int main()
{
    try {
        middle(thrower);
    } catch (int) {
        add(4000);
    }
    if (!setjmp(landing))
        middle(jumper);
    sorter();
    add(50000);
}
