/* Threads and processes that end in every way, each after touching a known amount of memory. */
#include "../cases.h"

#include <sonde/region.h>

enum { CELLS = 5000, THREADS = 12 };

static long cells[THREADS][CELLS];
static pthread_barrier_t all_have_touched;

/* CELLS stores, in an order that is not affine. */
__attribute__((noinline)) static void touch(volatile long *row)
{
    for (long i = 0; i < CELLS; i++)
        row[i * 7 % CELLS] = i;
}

static void *touch_and_leave(void *row)
{
    touch(row);
    return NULL;
}

static void *touch_and_stay(void *row)
{
    touch(row);
    pthread_barrier_wait(&all_have_touched);
    for (;;)
        pause();
}

CASE(threads_end)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(touch_and_leave, cells[i]);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

static void leave_threads_waiting(void)
{
    pthread_barrier_init(&all_have_touched, NULL, THREADS);
    for (int i = 1; i < THREADS; i++)
        start_thread(touch_and_stay, cells[i]);
    touch(cells[0]);
    pthread_barrier_wait(&all_have_touched);
}

CASE(threads_stay)
{
    leave_threads_waiting();
}

CASE(crash)
{
    leave_threads_waiting();
    __builtin_trap();
}

CASE(killed)
{
    leave_threads_waiting();
    raise(SIGKILL);
}

CASE(exec)
{
    leave_threads_waiting();
    execl("/bin/true", "true", NULL);
}

CASE(children)
{
    for (int i = 1; i < THREADS; i++) {
        pid_t child = i % 2 ? fork() : vfork(); /* NOLINT: both kinds are the point */
        if (child == 0) {
            touch(cells[i]); /* NOLINT */
            _exit(0);
        }
        CHECK(wait_for(child) == 0);
    }
    touch(cells[0]);
}

/* One affine loop that never ends. */
CASE(spin)
{
    puts("ready");
    __asm__ volatile("1: mov %0, %%rax; test %%rax, %%rax; jz 1b" : : "m"(cells[0][0]) : "rax");
}

/* Laps the ring many times for each line of input. */
CASE(on_demand)
{
    for (char line[8]; printf("%d\n", getpid()) && fgets(line, sizeof line, stdin);)
        for (int round = 0; round < 500; round++)
            touch(cells[0]);
}

CASE(in_a_child_on_demand)
{
    pid_t child = fork();
    if (child == 0)
        case_on_demand();
    else
        wait_for(child);
}

/* The kth call does k thousand flops. */
__attribute__((noinline)) static void step(long number)
{
    add_up(1000 * number);
}

CASE(steps)
{
    for (long number = 1; number <= number_argument(0); number++) {
        sonde_region_begin("time step");
        step(number);
        sonde_region_end("time step");
    }
    puts("all done");
}

static void *add_a_lot(void *unused)
{
    add_up(10000000);
    return unused;
}

CASE(team)
{
    pthread_t threads[] = {start_thread(add_a_lot, NULL), start_thread(add_a_lot, NULL)};
    join_thread(threads[0]);
    join_thread(threads[1]);
}

enum { PARCELS = 1000, PARCEL_WORDS = 8 };

static long *_Atomic mailbox;

static void *read_and_free(void *unused)
{
    for (int i = 0; i < PARCELS; i++) {
        while (!mailbox)
            sched_yield();
        volatile long *parcel = mailbox;
        for (int word = 0; word < PARCEL_WORDS; word++)
            parcel[word];
        mailbox = NULL;
        free((long *)parcel);
    }
    return unused;
}

/* Two allocation sites take turns with the same few addresses. */
CASE(handover)
{
    pthread_t reader = start_thread(read_and_free, NULL);
    for (int i = 0; i < PARCELS; i++) {
        volatile long *parcel =
            i % 2 ? malloc(PARCEL_WORDS * sizeof(long)) : calloc(PARCEL_WORDS, sizeof(long));
        for (int word = 0; word < PARCEL_WORDS; word++)
            parcel[word] = word;
        while (mailbox)
            sched_yield();
        mailbox = (long *)parcel;
    }
    join_thread(reader);
}
