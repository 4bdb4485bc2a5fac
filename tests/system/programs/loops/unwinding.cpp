// Loops in which no call ever returns, and unwinding that is no loop.
#include <csetjmp>

static std::jmp_buf back;
static volatile int sink;

extern "C" {

__attribute__((noipa)) void throws()
{
    throw 1;
}

__attribute__((noipa)) void jumps()
{
    std::longjmp(back, 1);
}

__attribute__((noipa)) void catches(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        try {
            throws();
        } catch (int) {
            sink = i;
        }
    }
}

__attribute__((noipa)) void lands(int rounds)
{
    for (volatile int i = 0; i < rounds; i = i + 1)
        if (!setjmp(back))
            jumps();
}

__attribute__((noipa)) void catches_twice()
{
    try {
        throws();
    } catch (int) {
        sink = 1;
    }
    try {
        throws();
    } catch (int) {
        sink = 2;
    }
    if (!setjmp(back))
        jumps();
}
}

int main()
{
    catches(30);
    lands(40);
    for (int i = 0; i < 3; i++)
        catches_twice();
}
