/* A timer strikes in loops and in the middle of records, and some handlers never return. Prints how
 * often `cells` was stored to. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { CELLS = 1 << 14, SIGNALS = 150, JUMPS = 20 };

static volatile int cells[CELLS];
static volatile char marks[SIGNALS + JUMPS];
static volatile sig_atomic_t handled;
static sigjmp_buf landing;

static void handle(int number)
{
    if (handled < SIGNALS + JUMPS)
        marks[handled++] = 1;
    if (number == SIGUSR1)
        siglongjmp(landing, 1);
}

__attribute__((noinline)) static void sweep(void)
{
    for (int i = 0; i < CELLS; i++)
        cells[i] = i;
    for (int i = 0; i < CELLS; i++)
        cells[i * 37 % CELLS] = i;
}

int main(void)
{
    struct sigaction old;
    signal(SIGALRM, handle);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    sigaction(SIGALRM, NULL, &old);
    if (old.sa_handler != handle || signal(SIGUSR1, handle) != handle)
        return 1;
    sigsetjmp(landing, 1);
    if (handled < JUMPS)
        raise(SIGUSR1);
    long sweeps = 0;
    for (int asked = 0; handled < SIGNALS + JUMPS; sweeps++) {
        if (asked < handled) {
            asked = handled;
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20 + asked}, NULL);
        }
        sweep();
    }
    printf("%ld\n", sweeps * 2 * CELLS);
    return 0;
}
