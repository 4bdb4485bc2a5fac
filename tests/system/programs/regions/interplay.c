/* Regions together with threads, signals and the engine's rarer features. */
#include "../cases.h"

#include <setjmp.h>
#include <sonde/region.h>
#include <sys/shm.h>

enum { THREADS = 4, CALLS = 5000 };

static void *call_often(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        add_up(10);
    return unused;
}

CASE(threads)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(call_often, NULL);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

static sigjmp_buf escape;

static void on_fault(int number, siginfo_t *info, void *context)
{
    add_up(1);
    siglongjmp(escape, 1);
}

/* Each feature makes the engine set up tables of its own. */
CASE(everything)
{
    char *page = map_pages(1, PROT_NONE);
    int id = shmget(IPC_PRIVATE, PAGE, 0600);
    memset(shmat(id, NULL, 0), 0, number_argument(0));
    shmctl(id, IPC_RMID, NULL);
    handle(SIGSEGV, on_fault, 0);
    sonde_region_begin("all");
    if (!sigsetjmp(escape, true))
        *(volatile char *)page = 1;
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    *page = (char)0xc3; /* ret */
    ((void (*)(void))page)();
    sonde_region_end("all");
}

static int wake[2], handled[2];
static _Atomic pid_t waiter_id;
static volatile double product = 1;

static void on_wake(int number, siginfo_t *info, void *context)
{
    CHECK(write(handled[1], "", 1) == 1);
}

/* The flop and the system call are in one basic block. */
static void *waiter(void *unused)
{
    char byte;
    long result = SYS_read;
    waiter_id = gettid();
    product *= 3;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(wake[0]), "S"(&byte), "d"(1)
                     : "rcx", "r11", "memory");
    return unused;
}

CASE(interrupted_wait)
{
    char byte;
    CHECK(pipe(wake) == 0 && pipe(handled) == 0);
    handle(SIGUSR1, on_wake, SA_RESTART);
    pthread_t thread = start_thread(waiter, NULL);
    while (!waiter_id)
        sched_yield();
    wait_until_in_call(waiter_id, SYS_read);
    sonde_region_begin("later");
    pthread_kill(thread, SIGUSR1);
    CHECK(read(handled[0], &byte, 1) == 1);
    sonde_region_end("later");
    CHECK(write(wake[1], "", 1) == 1);
    join_thread(thread);
}
