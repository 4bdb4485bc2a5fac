// Unwinds by exceptions, from a fault's handler, and by both kinds of cancellation.
#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

namespace
{
volatile bool is_ready; // not std::atomic, whose functions cannot be unwound through

struct Guard {
    const char *name;
    ~Guard()
    {
        std::printf("%s unwound\n", name);
    }
};

__attribute__((noinline)) void throw_at(int depth)
{
    if (depth == 0)
        throw std::runtime_error("thrown");
    throw_at(depth - 1);
}

__attribute__((noinline)) int load(const volatile int *pointer)
{
    Guard guard{"fault"};
    return *pointer;
}

void *block(void *)
{
    Guard guard{"blocked"};
    is_ready = true;
    for (;;)
        pause();
}

__attribute__((noinline)) void spin_cancellably()
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    for (;;)
        is_ready = true;
}

void *spin(void *)
{
    Guard guard{"spinning"};
    spin_cancellably();
    return nullptr;
}

void cancel(void *(*function)(void *))
{
    pthread_t thread;
    void *result;
    is_ready = false;
    pthread_create(&thread, nullptr, function, nullptr);
    while (!is_ready)
        sched_yield();
    pthread_cancel(thread);
    pthread_join(thread, &result);
    std::printf("cancelled %d\n", result == PTHREAD_CANCELED);
}
} // namespace

int main()
{
    int caught = 0;
    for (int i = 0; i < 100; i++) {
        try {
            throw_at(i % 10);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    std::printf("caught %d\n", caught);

    std::signal(SIGSEGV, [](int number) { throw number; });
    try {
        load(nullptr);
    } catch (int number) {
        std::printf("caught signal %d\n", number);
    }
    cancel(block);
    cancel(spin);
}
