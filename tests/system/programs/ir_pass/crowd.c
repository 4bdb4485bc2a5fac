/* Threads, a child that is killed and a signal handler all call one function of two flops, and the
 * program prints how often. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, EACH = 200000, SIGNALS = 500 };

static volatile long signals;

__attribute__((noinline)) void step(volatile double *value)
{
    *value = *value * 0.5 + 1;
}

static void *work(void *unused)
{
    double value = 0;
    for (int i = 0; i < EACH; i++)
        step(&value);
    return unused;
}

static void handle(int number)
{
    double value = number;
    step(&value);
    signals++;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0) {
        work(NULL);
        raise(SIGKILL);
    }
    wait(NULL);
    long rounds = THREADS + 1;
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; signals < SIGNALS; rounds++)
        work(NULL);
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", rounds * EACH + signals);
    return 0;
}
