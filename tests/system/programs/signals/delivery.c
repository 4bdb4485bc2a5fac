/* How signals arrive: order, masks, stacks, contexts and interrupted calls. */
#include "../cases.h"

#include <execinfo.h>
#include <fenv.h>
#include <poll.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <ucontext.h>

#define STACK_AUTODISARM (1u << 31)

static atomic_long arrivals, value_sum;
static sigjmp_buf escape;

static void count_arrival(int number, siginfo_t *info, void *context)
{
    arrivals++;
}

static void jump_out(int number, siginfo_t *info, void *context)
{
    siglongjmp(escape, number);
}

static void tick_every(long microseconds)
{
    struct timeval period = {0, microseconds};
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
}

static void print_value(int number, siginfo_t *info, void *context)
{
    CHECK(info->si_code == SI_QUEUE && info->si_pid == getpid());
    printf("%d ", info->si_value.sival_int);
}

CASE(queued)
{
    const int numbers[] = {SIGRTMIN + 1, SIGRTMIN, SIGUSR1};
    struct sigaction action = {.sa_sigaction = print_value, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    sigset_t old;
    sigprocmask(SIG_BLOCK, &action.sa_mask, &old);
    for (int i = 0; i < 9; i++) {
        sigaction(numbers[i % 3], &action, NULL);
        sigqueue(getpid(), numbers[i % 3], (union sigval){.sival_int = i});
    }
    sigprocmask(SIG_SETMASK, &old, NULL);
}

static void print_name(int number, siginfo_t *info, void *context)
{
    printf("%s ", sigabbrev_np(number));
}

/* All frames are pushed before any handler runs, so the last signal's runs first. */
CASE(stacked)
{
    const int numbers[] = {SIGUSR1, SIGUSR2, SIGTRAP, SIGSEGV, SIGTERM};
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    for (int i = 0; i < 5; i++) {
        handle(numbers[i], print_name, 0);
        raise(numbers[i]);
    }
    sigprocmask(SIG_SETMASK, &old, NULL);
}

static void add_value(int number, siginfo_t *info, void *context)
{
    value_sum += info->si_value.sival_int;
    arrivals++;
}

enum { FLOOD = 5000 };

static void *churn_until_flooded(void *unused)
{
    while (arrivals < FLOOD) {
        munmap(map_pages(1, PROT_READ | PROT_EXEC), PAGE);
        handle(SIGRTMIN, add_value, 0);
        sched_yield();
    }
    return NULL;
}

CASE(flood)
{
    handle(SIGRTMIN, add_value, 0);
    pid_t parent = getpid(), sender = fork();
    for (int i = 1; sender == 0 && i <= FLOOD; i++)
        while (sigqueue(parent, SIGRTMIN, (union sigval){.sival_int = i}))
            sched_yield();
    if (sender == 0)
        _exit(0);
    pthread_t helper = start_thread(churn_until_flooded, NULL);
    churn_until_flooded(NULL);
    join_thread(helper);
    wait_for(sender);
    printf("%ld %ld", (long)arrivals, (long)value_sum);
}

static void raise_again(int number, siginfo_t *info, void *context)
{
    printf("(");
    if (arrivals++ % 2 == 0)
        raise(number);
    printf(")");
}

CASE(action_flags)
{
    handle(SIGUSR1, raise_again, 0);
    raise(SIGUSR1);
    handle(SIGUSR1, raise_again, SA_NODEFER);
    raise(SIGUSR1);
    struct sigaction seen;
    sigaction(SIGUSR1, NULL, &seen);
    CHECK(seen.sa_sigaction == raise_again && seen.sa_flags & SA_NODEFER);
    handle(SIGUSR1, print_name, SA_RESETHAND);
    raise(SIGUSR1);
    fflush(stdout);
    raise(SIGUSR1);
}

CASE(endless_loops)
{
    handle(SIGALRM, jump_out, 0);
    for (volatile int kind = 0; kind < 3; kind++) {
        if (sigsetjmp(escape, true)) {
            printf("out ");
            continue;
        }
        ualarm(2000, 0);
        if (kind == 0)
            __asm__ volatile("1: jmp 1b");
        if (kind == 1)
            __asm__ volatile("xor %%eax, %%eax; 1: test %%eax, %%eax; jz 1b" ::: "rax", "cc");
        __asm__ volatile("lea 1f(%%rip), %%rax; 1: jmp *%%rax" ::: "rax");
    }
}

/* Sends SIGUSR1 from inside an asm statement that has KILL_OPERANDS. */
#define KILL "mov %[call], %%eax; syscall;"
#define KILL_OPERANDS [call] "i"(SYS_kill), "D"(getpid()), "S"(SIGUSR1)
#define KILL_CLOBBERS "rax", "rcx", "r11", "cc", "memory"

static void edit_context(int number, siginfo_t *info, void *opaque)
{
    ucontext_t *context = opaque;
    printf("handler rounds to nearest %d, ", fegetround() == FE_TONEAREST);
    context->uc_mcontext.gregs[REG_RBX] += 1;
    context->uc_mcontext.gregs[REG_EFL] |= 1;
    context->uc_mcontext.fpregs->_xmm[5].element[0] += 2;
    sigaddset(&context->uc_sigmask, SIGUSR2);
    fesetround(FE_DOWNWARD);
}

CASE(edited_context)
{
    int general = 10, vector;
    bool carry;
    handle(SIGUSR1, edit_context, 0);
    fesetround(FE_UPWARD);
    __asm__ volatile("movd %%ebx, %%xmm5; clc;" KILL "movd %%xmm5, %[vector]"
                     : "+b"(general), [vector] "=r"(vector), "=@ccc"(carry)
                     : KILL_OPERANDS
                     : "rax", "rcx", "r11", "memory", "xmm5");
    printf("%d %d %d, blocked %d, upward %d", general, vector, carry, is_blocked(SIGUSR2),
           fegetround() == FE_UPWARD);
}

static void edit_upper_half(int number, siginfo_t *info, void *context)
{
    enum { UPPER_HALVES = 576 };
    char *state = (char *)((ucontext_t *)context)->uc_mcontext.fpregs;
    *(int *)(state + UPPER_HALVES + 5 * sizeof(struct _libc_xmmreg)) += 100;
    __asm__ volatile("vzeroall");
}

CASE(edited_ymm)
{
    int lanes[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    handle(SIGUSR1, edit_upper_half, 0);
    __asm__ volatile("vmovdqu %0, %%ymm5;" KILL "vmovdqu %%ymm5, %0"
                     : "+m"(lanes)
                     : KILL_OPERANDS
                     : KILL_CLOBBERS, "xmm5");
    printf("%d %d %d", lanes[3], lanes[4], lanes[7]);
}

static void clear_wide_state(int number, siginfo_t *info, void *context)
{
    __asm__ volatile("vpxord %zmm20, %zmm20, %zmm20; kxorw %k3, %k3, %k3");
}

CASE(kept_zmm)
{
    int lanes[16] = {[15] = 15}, mask = 0x5a;
    handle(SIGUSR1, clear_wide_state, 0);
    __asm__ volatile("vmovdqu32 %0, %%zmm20; kmovw %1, %%k3;" KILL
                     "vmovdqu32 %%zmm20, %0; kmovw %%k3, %1"
                     : "+m"(lanes), "+r"(mask)
                     : KILL_OPERANDS
                     : KILL_CLOBBERS);
    printf("%d %x", lanes[15], mask);
}

static int key;

static void show_key_rights(int number, siginfo_t *info, void *context)
{
    printf("handler %d, ", pkey_get(key));
}

CASE(protection_key)
{
    volatile char *page = map_pages(1, PROT_NONE);
    CHECK((key = pkey_alloc(0, PKEY_DISABLE_WRITE)) >= 0);
    CHECK(pkey_mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE, key) == 0);
    handle(SIGUSR1, show_key_rights, 0);
    handle(SIGSEGV, jump_out, 0);
    raise(SIGUSR1);
    printf("after %d, read %d, ", pkey_get(key), *page);
    if (sigsetjmp(escape, true))
        printf("cannot write");
    else
        *page = 1;
}

CASE(red_zone)
{
    long kept;
    handle(SIGUSR1, count_arrival, 0);
    __asm__ volatile("movq $77, -128(%%rsp);" KILL "mov -128(%%rsp), %0"
                     : "=r"(kept)
                     : KILL_OPERANDS
                     : KILL_CLOBBERS);
    printf("%ld %ld", kept, (long)arrivals);
}

/* New code, returns, signals and calls that the engine handles, all while the flag is set. */
CASE(alignment_flag)
{
    enum { ALIGNMENT_CHECK = 0x40000 };
    handle(SIGALRM, count_arrival, 0);
    tick_every(500);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | ALIGNMENT_CHECK);
    for (long result; arrivals < 20; add_up(100))
        __asm__ volatile("syscall"
                         : "=a"(result)
                         : "a"(SYS_munmap), "D"(1L), "S"(1L << 47)
                         : "rcx", "r11");
    uint64_t flags = __builtin_ia32_readeflags_u64();
    __builtin_ia32_writeeflags_u64(flags & ~ALIGNMENT_CHECK);
    tick_every(0);
    printf("%d", (flags & ALIGNMENT_CHECK) != 0);
}

static char alternate[16 * PAGE];

static void use_alternate_stack(unsigned flags)
{
    CHECK(sigaltstack(&(stack_t){alternate, flags, sizeof alternate}, NULL) == 0);
}

static void describe_stack(int number, siginfo_t *info, void *context)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    bool is_inside = (uintptr_t)&stack - (uintptr_t)alternate < sizeof alternate;
    printf("inside %d flags %x change %d\n", is_inside, stack.ss_flags, sigaltstack(&stack, NULL));
}

CASE(alternate_stack)
{
    handle(SIGUSR1, describe_stack, SA_ONSTACK);
    handle(SIGUSR2, describe_stack, 0);
    raise(SIGUSR1);
    use_alternate_stack(0);
    raise(SIGUSR1);
    raise(SIGUSR2);
    use_alternate_stack(STACK_AUTODISARM);
    raise(SIGUSR1);
    raise(SIGUSR2);
    describe_stack(0, NULL, NULL);
}

static int recurse(int depth)
{
    volatile char frame[512] = {0};
    return depth < 0 ? 0 : recurse(depth + 1) + frame[depth % 2];
}

static void *overflow_twice(void *unused)
{
    use_alternate_stack(0);
    for (volatile int i = 0; i < 2; i++)
        printf("%d ", sigsetjmp(escape, true) ? SIGSEGV : recurse(0));
    return NULL;
}

static void limit_stack(void)
{
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
}

CASE(overflow)
{
    limit_stack();
    handle(SIGSEGV, jump_out, SA_ONSTACK);
    overflow_twice(NULL);
    join_thread(start_thread(overflow_twice, NULL));
}

CASE(overflow_without_room)
{
    limit_stack();
    handle(SIGSEGV, print_name, 0);
    recurse(0);
}

CASE(past_end_of_file)
{
    volatile char *page =
        mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, memfd_create("empty", 0), 0);
    handle(SIGBUS, jump_out, 0);
    if (!sigsetjmp(escape, true))
        printf("%d", *page);
    if (!sigsetjmp(escape, true))
        ((void (*)(void))page)();
    printf("two bus errors");
}

static void show_masks(int number, siginfo_t *info, void *context)
{
    const sigset_t *saved = &((ucontext_t *)context)->uc_sigmask;
    printf("handler %d%d saved %d%d ", is_blocked(SIGUSR2), is_blocked(SIGHUP),
           sigismember(saved, SIGUSR2), sigismember(saved, SIGHUP));
}

static int wait_with(const char *call, const sigset_t *mask)
{
    if (strcmp(call, "sigsuspend") == 0)
        return sigsuspend(mask);
    if (strcmp(call, "ppoll") == 0)
        return ppoll(NULL, 0, NULL, mask);
    if (strcmp(call, "pselect") == 0)
        return pselect(0, NULL, NULL, NULL, NULL, mask);
    return epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, mask);
}

/* SIGUSR2 is blocked outside the wait, and SIGHUP inside it. */
CASE(wait_mask)
{
    sigset_t while_waiting;
    sigemptyset(&while_waiting);
    sigaddset(&while_waiting, SIGHUP);
    handle(SIGUSR1, show_masks, SA_RESTART);
    change_mask(SIG_BLOCK, SIGUSR1);
    change_mask(SIG_BLOCK, SIGUSR2);
    raise(SIGUSR1);
    CHECK(wait_with(arguments[0], &while_waiting) == -1 && errno == EINTR);
    printf("after %d%d%d", is_blocked(SIGUSR1), is_blocked(SIGUSR2), is_blocked(SIGHUP));
}

long raw_read(int fd, void *buffer, size_t size);
__asm__(".type raw_read, @function; raw_read: xor %eax, %eax; syscall; ret;"
        ".size raw_read, . - raw_read");

static int channel[2];

static void *interrupt_reader(void *signal_count)
{
    for (long i = 0; i < (long)signal_count; i++) {
        wait_until_in_call(getpid(), SYS_read);
        tgkill(getpid(), getpid(), SIGUSR1);
        while (arrivals <= i)
            sched_yield();
    }
    CHECK(write(channel[1], "x", 1) == 1);
    return NULL;
}

static void read_interrupted(int flags, long signal_count)
{
    char byte;
    CHECK(pipe(channel) == 0);
    handle(SIGUSR1, count_arrival, flags);
    pthread_t thread = start_thread(interrupt_reader, (void *)signal_count);
    long result = raw_read(channel[0], &byte, 1);
    join_thread(thread);
    printf("%ld after %ld", result, (long)arrivals);
}

CASE(restarted)
{
    read_interrupted(SA_RESTART, 5);
}

CASE(interrupted)
{
    read_interrupted(0, 1);
}

CASE(accepted)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGTRAP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    handle(SIGUSR1, count_arrival, 0);
    kill(getpid(), SIGTRAP);
    kill(getpid(), SIGTERM);
    raise(SIGUSR1);
    struct signalfd_siginfo info;
    printf("%d ", sigwaitinfo(&set, NULL));
    CHECK(read(signalfd(-1, &set, 0), &info, sizeof info) == sizeof info);
    printf("%d", info.ssi_signo);
}

static void *accept_signal(void *unused)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, (int)number_argument(0));
    return (void *)(long)sigtimedwait(&set, NULL, &(struct timespec){0});
}

/* A blocked signal for the process must stay there, whatever one thread handles meanwhile. */
CASE(pending_for_process)
{
    handle(SIGUSR1, count_arrival, 0);
    change_mask(SIG_BLOCK, (int)number_argument(0));
    kill(getpid(), (int)number_argument(0));
    raise(SIGUSR1);
    printf("%ld", (long)join_thread(start_thread(accept_signal, NULL)));
}

CASE(ignored)
{
    signal(SIGTRAP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    raise(SIGTRAP);
    raise(SIGPIPE);
    raise(SIGWINCH);
    puts("alive");
    __asm__ volatile("int3");
}

static void show_child(int number, siginfo_t *info, void *context)
{
    printf("code %d status %d ", info->si_code, info->si_status);
}

CASE(child_signal)
{
    sigset_t none;
    sigemptyset(&none);
    change_mask(SIG_BLOCK, SIGCHLD);
    handle(SIGCHLD, show_child, SA_NOCLDWAIT);
    if (fork() == 0)
        _exit(6);
    sigsuspend(&none);
    printf("wait %d", wait(NULL));
}

static ucontext_t coroutines[2];
static volatile long steps[2];

static void preempt(int number, siginfo_t *info, void *context)
{
    long from = arrivals++ % 2;
    swapcontext(&coroutines[from], &coroutines[!from]);
}

static void step_for_ever(void)
{
    change_mask(SIG_UNBLOCK, SIGALRM);
    for (;;)
        steps[1]++;
}

CASE(preempted_contexts)
{
    getcontext(&coroutines[1]);
    coroutines[1].uc_stack = (stack_t){alternate, 0, sizeof alternate};
    sigaddset(&coroutines[1].uc_sigmask, SIGALRM);
    makecontext(&coroutines[1], step_for_ever, 0);
    handle(SIGALRM, preempt, 0);
    tick_every(500);
    while (arrivals < 50 || !steps[1])
        steps[0]++;
    change_mask(SIG_BLOCK, SIGALRM);
    printf("both ran");
}

static void *expected_caller;

static void find_caller(int number, siginfo_t *info, void *context)
{
    void *frames[32];
    for (int i = backtrace(frames, 32); i--;)
        arrivals += frames[i] == expected_caller;
}

CASE(backtrace_through_frame)
{
    expected_caller = __builtin_return_address(0);
    handle(SIGUSR1, find_caller, 0);
    raise(SIGUSR1);
    printf("%ld", (long)arrivals);
}

CASE(bad_return_frame)
{
    __asm__ volatile("mov $4096, %%esp; syscall" : : "a"(SYS_rt_sigreturn));
}
