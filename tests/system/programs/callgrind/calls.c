/* Every kind of call, with flops that can be counted by hand: work(n) does n of them. */
#include <pthread.h>
#include <signal.h>
#include <stddef.h>

#include "spin.h"

#define APART __attribute__((noipa))

APART void work(int turns)
{
    spin(turns);
}

APART void light(void)
{
    for (int i = 0; i < 3; i++)
        work(10);
}

APART void heavy(void)
{
    work(1000);
}

APART void pong(int depth);

APART void ping(int depth)
{
    sink += 1.0;
    if (depth)
        pong(depth - 1);
}

APART void pong(int depth)
{
    sink += 1.0;
    ping(depth);
}

APART void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    sink += 1.0;
}

APART void on_signal(int number)
{
    (void)number;
    spin(7);
}

APART void *in_thread(void *unused)
{
    spin(500);
    return unused;
}

int main(void)
{
    light();
    heavy();
    ping(5);
    descend(8);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    pthread_t thread;
    return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
}
