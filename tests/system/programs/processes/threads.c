/* Many threads, and threads under a fast timer. */
#include "../cases.h"

#include <stdatomic.h>
#include <sys/time.h>

typedef double kernel_function(char scratch[256]);
kernel_function kernel, crowded_kernel, wide_kernel;
extern char crowded_kernel_end[];

static kernel_function *chosen_kernel = kernel;

static atomic_long ticks, rounds;
static long least_rounds, least_ticks;
static pthread_barrier_t all_started;

static void tick(int number, siginfo_t *info, void *context)
{
    ticks++;
    __asm__ volatile("pcmpeqd %%xmm0, %%xmm0; pcmpeqd %%xmm1, %%xmm1" ::: "xmm0", "xmm1");
}

static void *run_kernel(void *unused)
{
    char scratch[256];
    long done = 0;
    pthread_barrier_wait(&all_started);
    change_mask(SIG_UNBLOCK, SIGALRM);
    for (; done < least_rounds || ticks < least_ticks; done++)
        CHECK(chosen_kernel(scratch) == 120);
    change_mask(SIG_BLOCK, SIGALRM);
    rounds += done;
    return NULL;
}

static void start_timer(void)
{
    struct timeval period = {0, 100};
    handle(SIGALRM, tick, SA_RESTART);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
}

/* Arguments: threads, rounds for each, and ticks of a 10 kHz timer to wait for. */
CASE(kernel)
{
    static pthread_t threads[1000];
    long count = number_argument(0);
    least_rounds = number_argument(1);
    least_ticks = number_argument(2);
    change_mask(SIG_BLOCK, SIGALRM);
    if (least_ticks)
        start_timer();
    pthread_barrier_init(&all_started, NULL, count);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(run_kernel, NULL);
    for (long i = 0; i < count; i++)
        join_thread(threads[i]);
    printf("%ld %ld", (long)rounds, (long)ticks);
}

CASE(crowded_kernel)
{
    chosen_kernel = crowded_kernel;
    case_kernel();
}

CASE(generated_kernel)
{
    chosen_kernel = memcpy(map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC), crowded_kernel,
                           crowded_kernel_end - (char *)crowded_kernel);
    case_kernel();
}

CASE(wide_kernel)
{
    chosen_kernel = wide_kernel;
    case_kernel();
}

static void *add_ten(void *unused)
{
    add_up(10);
    return NULL;
}

static void live_briefly(const char *kind)
{
    if (strcmp(kind, "thread") == 0) {
        join_thread(start_thread(add_ten, NULL));
        return;
    }
    pid_t child = strcmp(kind, "fork") == 0 ? fork() : vfork(); /* NOLINT: vfork is under test */
    if (child == 0)
        _exit(add_ten(NULL) != NULL); /* NOLINT */
    CHECK(wait_for(child) == 0);
}

/* Arguments: the kind of child, and how many to make for each line of input. */
CASE(short_lives)
{
    printf("%d\n", getpid());
    while (getchar() == '\n') {
        for (long i = number_argument(1); i--;)
            live_briefly(arguments[0]);
        puts("done");
    }
}

static void *start_all_kinds(void *unused)
{
    for (int i = 0; i < 20; i++) {
        live_briefly("thread");
        live_briefly("fork");
        live_briefly("vfork");
        CHECK(system("exit 3") == 3 << 8);
    }
    return NULL;
}

CASE(all_at_once)
{
    pthread_t threads[4];
    start_timer();
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(start_all_kinds, NULL);
    for (int i = 0; i < 4; i++)
        join_thread(threads[i]);
}

static void *add_and_stay(void *unused)
{
    add_up(1000);
    pthread_barrier_wait(&all_started);
    for (;;)
        pause();
}

CASE(alive_at_exit)
{
    pthread_barrier_init(&all_started, NULL, 9);
    for (int i = 0; i < 8; i++)
        start_thread(add_and_stay, NULL);
    pthread_barrier_wait(&all_started);
}

static void *outlive(void *main_thread)
{
    join_thread((pthread_t)main_thread);
    add_up(1000);
    printf("last");
    exit(4);
}

CASE(main_leaves_first)
{
    start_thread(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

static _Thread_local long own_value = 5;

static void *keep_own_value(void *value)
{
    own_value += (long)value;
    pthread_barrier_wait(&all_started);
    munmap(map_pages(1, PROT_READ), PAGE);
    return (void *)own_value;
}

CASE(thread_locals)
{
    pthread_barrier_init(&all_started, NULL, 2);
    pthread_t first = start_thread(keep_own_value, (void *)1);
    pthread_t second = start_thread(keep_own_value, (void *)2);
    printf("%ld %ld %ld", own_value, (long)join_thread(first), (long)join_thread(second));
}
