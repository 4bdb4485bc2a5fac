// Functions that are left in every way. The flops of each part are a digit of their own.
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <pthread.h>

#define SEPARATE extern "C" __attribute__((noipa))

static std::jmp_buf escape;

SEPARATE void add(int times)
{
    volatile double sum = 0;
    for (int i = 0; i < times; i++)
        sum = sum + 1;
}

SEPARATE int returns()
{
    add(10);
    return 0;
}

SEPARATE int recurses(int depth)
{
    volatile int result = depth > 1 ? recurses(depth - 1) : 0;
    add(100);
    return result;
}

SEPARATE void tail_called()
{
    add(1000);
}

SEPARATE void tail_calls()
{
    add(2000);
    tail_called();
}

SEPARATE void jumps_out()
{
    add(10000);
    std::longjmp(escape, 1);
}

SEPARATE void throws()
{
    add(100000);
    throw 1;
}

SEPARATE void catches()
{
    try {
        throws();
    } catch (int) {
        add(200000);
    }
}

static void handle(int)
{
    add(4);
}

SEPARATE void is_interrupted()
{
    std::signal(SIGUSR1, handle);
    std::raise(SIGUSR1);
    add(3);
}

SEPARATE void *ends_thread(void *)
{
    add(5);
    pthread_exit(nullptr);
}

namespace shapes
{
template <typename A, typename B> __attribute__((noipa)) void scale(A, B)
{
    add(6);
}
} // namespace shapes

static void run_each(const char *text)
{
    returns();
    add(1);
    recurses(4);
    add(1);
    tail_calls();
    add(1);
    if (!setjmp(escape))
        jumps_out();
    add(1);
    catches();
    add(1);
    is_interrupted();
    add(1);
    pthread_t thread;
    pthread_create(&thread, nullptr, ends_thread, nullptr);
    pthread_join(thread, nullptr);
    add(1);
    shapes::scale(1, 2.0);
    add(std::strspn(text, text) > 0);
}

int main(int, char **argv)
{
    for (int i = 0; i < 2; i++)
        run_each(argv[0]);
}
