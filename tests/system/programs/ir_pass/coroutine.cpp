// A coroutine, an exception, and functions that the linker merges.
#include <coroutine>
#include <cstdio>

namespace shapes
{
struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

template <typename T> [[gnu::noinline]] T check(T value, int limit)
{
    if (value > limit)
        throw value;
    return value;
}

[[gnu::noinline]] Task count(int times)
{
    for (int i = 0; i < times; i++) {
        try {
            std::printf("%d ", check(i, 2));
        } catch (int value) {
            delete new volatile int(value);
        }
        co_await std::suspend_always{};
    }
}
} // namespace shapes

int main()
{
    auto task = shapes::count(5);
    while (!task.handle.done())
        task.handle.resume();
    task.handle.destroy();
}
