/* Installs handlers, and is never instrumented. */
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

static void (*callback)(int);
static volatile long calls_back;

/* The processor's trap flag raises a signal after each instruction. */
void step_through(void (*work)(void), void (*handler)(int))
{
    signal(SIGTRAP, handler);
    __asm__ volatile("pushfq; orq $0x100, (%%rsp); popfq" ::: "memory", "cc");
    work();
    __asm__ volatile("pushfq; andq $~0x100, (%%rsp); popfq" ::: "memory", "cc");
}

static void call_back(int number)
{
    callback(number);
    calls_back++;
}

void interrupt_by_callback(void (*work)(void), void (*function)(int))
{
    callback = function;
    signal(SIGALRM, call_back);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (calls_back < 300)
        work();
    signal(SIGALRM, SIG_IGN);
}
