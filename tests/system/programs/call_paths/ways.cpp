// Each way of leaving or entering functions calls work() from places that the test knows.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

#define KEPT extern "C" __attribute__((noipa))

static volatile double sum;
static sigjmp_buf landing;
static ucontext_t scheduler, coroutines[2];

// One flop a step.
KEPT void work(int steps)
{
    for (int i = 0; i < steps; i++)
        sum = sum + 1.5;
}

KEPT void jumper(int depth)
{
    if (depth == 0)
        siglongjmp(landing, 1);
    if (depth > 0)
        jumper(depth - 1);
    work(1000);
}

KEPT void with_longjmp()
{
    if (!sigsetjmp(landing, 1))
        jumper(5);
    work(1);
}

struct guard {
    ~guard()
    {
        work(2);
    }
};

KEPT void thrower()
{
    throw std::runtime_error("");
}

KEPT void guarded()
{
    guard cleans_up;
    thrower();
}

KEPT void with_exception()
{
    try {
        guarded();
    } catch (const std::exception &) {
        work(3);
    }
}

KEPT void handler(int signal)
{
    work(4);
    if (signal == SIGUSR2)
        siglongjmp(landing, 1);
}

KEPT void with_signals(char *stack, size_t bytes)
{
    stack_t alternate = {stack, 0, bytes};
    sigaltstack(&alternate, nullptr);
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR1, &action, nullptr);
    sigaction(SIGUSR2, &action, nullptr);
    raise(SIGUSR1);
    work(5);
    if (!sigsetjmp(landing, 1))
        raise(SIGUSR2);
    work(5);
}

KEPT void pause_in(int number)
{
    swapcontext(&coroutines[number], &scheduler);
    work(6);
}

KEPT void coroutine(int number)
{
    for (int i = 0; i < 3; i++)
        pause_in(number);
}

KEPT void with_contexts()
{
    char stacks[2][32768];
    for (int number = 0; number < 2; number++) {
        getcontext(&coroutines[number]);
        coroutines[number].uc_stack = {stacks[number], 0, sizeof stacks[number]};
        coroutines[number].uc_link = &scheduler;
        makecontext(&coroutines[number], reinterpret_cast<void (*)()>(coroutine), 1, number);
    }
    for (int turn = 0; turn < 8; turn++) {
        swapcontext(&scheduler, &coroutines[turn % 2]);
        work(7);
    }
}

KEPT void in_thread()
{
    work(8);
}

KEPT int compare(const void *, const void *)
{
    work(9);
    return 0;
}

KEPT void with_callback()
{
    int pair[2] = {};
    qsort(pair, 2, sizeof *pair, compare);
}

KEPT void in_child()
{
    work(10);
    _exit(0);
}

int main(int argc, char **)
{
    static char lower[65536];
    char higher[65536];
    with_longjmp();
    with_exception();
    with_signals(lower, sizeof lower);
    with_signals(higher, sizeof higher);
    with_contexts();
    with_callback();
    std::thread first(in_thread), second(in_thread);
    first.join();
    second.join();
    if (argc > 1 && fork() == 0)
        in_child();
    wait(nullptr);
}
