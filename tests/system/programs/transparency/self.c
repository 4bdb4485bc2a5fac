/* What a program can see of itself, and what it can do that might upset the engine. */
#include "../cases.h"

#include <asm/prctl.h>
#include <dirent.h>
#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/rseq.h>
#include <sys/stat.h>
#include <time.h>

static void print_file(const char *path)
{
    char text[PAGE];
    size_t size = read_file(path, text, sizeof text);
    for (size_t i = 0; i < size; i++)
        putchar(text[i] ? text[i] : '|');
    putchar('\n');
}

CASE(environment)
{
    for (char **variable = environ; *variable; variable++)
        printf("%s|", *variable);
    putchar('\n');
    print_file("/proc/self/environ");
}

CASE(descriptors)
{
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        printf("%s ", entry->d_name);
    closedir(folder);
}

static void print_link(int folder, const char *path)
{
    char target[PATH_MAX] = "";
    CHECK(readlinkat(folder, path, target, sizeof target - 1) > 0);
    puts(target);
}

CASE(identity)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", getpid());
    print_link(AT_FDCWD, "/proc/self/exe");
    print_link(AT_FDCWD, path);
    print_link(open("/proc/thread-self", O_PATH), "exe");
    puts((const char *)getauxval(AT_EXECFN));
    print_file("/proc/self/cmdline");
    print_file("/proc/self/comm");

    struct stat own, opened, named;
    CHECK(stat(own_path, &own) == 0 && fstat(open(path, O_RDONLY), &opened) == 0);
    CHECK(stat(path, &named) == 0 && own.st_ino == opened.st_ino && own.st_ino == named.st_ino);
}

CASE(auxiliary_vector)
{
    extern char _start[];
    extern Elf64_Ehdr __ehdr_start;
    Elf64_auxv_t entries[64];
    size_t size = read_file("/proc/self/auxv", (char *)entries, sizeof entries);
    char **end = environ;
    while (*end++)
        continue;
    printf("%d %d %d %d", memcmp(entries, end, size) == 0, getauxval(AT_ENTRY) == (uintptr_t)_start,
           getauxval(AT_PHDR) == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff,
           getauxval(AT_PHNUM) == __ehdr_start.e_phnum);
}

CASE(signal_state)
{
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        if (action.sa_handler != SIG_DFL)
            printf("ignored %s ", sigabbrev_np(number));
        if (is_blocked(number))
            printf("blocked %s ", sigabbrev_np(number));
    }
}

CASE(heap)
{
    char *start = sbrk(0);
    CHECK(sbrk(64 << 20) == start && dlopen("libm.so.6", RTLD_NOW));
    start[(64 << 20) - 1] = 1;
    printf("grew");
}

CASE(clock)
{
    struct timespec before, fast, after;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &before);
    clock_gettime(CLOCK_MONOTONIC, &fast);
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &after);
    printf("%d", before.tv_sec <= fast.tv_sec && fast.tv_sec <= after.tv_sec);
}

CASE(refused_features)
{
    enum { ENABLE_SHADOW_STACK = 0x5001 };
    printf("%u %d %ld", __rseq_size, sched_getcpu() >= 0,
           syscall(SYS_arch_prctl, ENABLE_SHADOW_STACK, 1));
}

static long thread_local_at(long value)
{
    static _Thread_local long table[4] = {10, 11, 12, 13};
    __asm__ volatile("" : : "r"(table) : "memory");
    return table[value % 4];
}

CASE(address_forms)
{
    static const uint8_t letters[] = "abcd";
    uint64_t bits[2] = {0}, popped = 0, letter = 2;
    __asm__ volatile("xlat" : "+a"(letter) : "b"(letters) : "memory");
    __asm__ volatile("bts %1, %0" : "+m"(bits) : "r"(65L) : "cc");
    __asm__ volatile("sub $128, %%rsp; enter $16, $0; push $9; popq (%0); leave; add $128, %%rsp"
                     :
                     : "D"(&popped)
                     : "memory", "cc");
    printf("%c %ld %ld %ld", (char)letter, bits[1], popped, thread_local_at(getpid() > 0));
}

static void print_error(long result)
{
    printf("%s ", result < 0 ? strerrorname_np(errno) : "ok");
}

CASE(bad_pointers)
{
    char *read_only = map_pages(2, PROT_READ), *bad = read_only + PAGE, buffer[64];
    mprotect(bad, PAGE, PROT_NONE);
    print_error(syscall(SYS_rt_sigaction, SIGUSR1, bad - 8, NULL, 8));
    print_error(syscall(SYS_rt_sigaction, SIGUSR1, NULL, read_only, 8));
    print_error(syscall(SYS_sigaltstack, bad, NULL));
    print_error(syscall(SYS_sigaltstack, NULL, read_only));
    print_error(syscall(SYS_rt_sigsuspend, bad, 8));
    print_error(syscall(SYS_open, bad, O_RDONLY));
    print_error(syscall(SYS_open, NULL, O_RDONLY));
    print_error(syscall(SYS_stat, "/proc/self/exe", bad));
    print_error(syscall(SYS_readlink, bad, buffer, sizeof buffer));
    print_error(syscall(SYS_readlink, "/proc/self/exe", read_only, sizeof buffer));
    print_error(syscall(SYS_arch_prctl, ARCH_GET_GS, bad));
    print_error(syscall(SYS_setrlimit, RLIMIT_AS, bad));
    print_error(syscall(SYS_rt_sigaction, SIGKILL, read_only, NULL, 8));
    print_error(syscall(SYS_munmap, bad + 1, PAGE));
    print_error(syscall(0x10000 + SYS_exit));
}

static void *add_in_thread(void *unused)
{
    add_up(100);
    return NULL;
}

/* A library, a thread and a child: each makes the engine ask for something. */
CASE(exercise)
{
    CHECK(dlopen("libm.so.6", RTLD_NOW));
    join_thread(start_thread(add_in_thread, NULL));
    pid_t child = fork();
    if (child == 0)
        execl(own_path, own_path, "add", NULL);
    exit(wait_for(child));
}

CASE(add)
{
    add_up(1000);
}

CASE(close_all)
{
    closefrom(0);
    case_exercise();
}

/* Arguments: a resource's number, and its soft and hard limits. */
CASE(limited)
{
    struct rlimit limit = {number_argument(1), number_argument(2)};
    char text[PAGE];
    CHECK(setrlimit(number_argument(0), &limit) == 0);
    CHECK(read_file("/proc/self/auxv", text, sizeof text) > 0);
    case_exercise();
}

CASE(allocate)
{
    map_pages(number_argument(0) * (1 << 20) / PAGE, PROT_READ | PROT_WRITE);
    case_exercise();
}

CASE(limit_and_allocate)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){1000000 << 10, 1000000 << 10}) == 0);
    case_allocate();
}

static void *map_code(void *fd)
{
    for (int i = 0; i < 1000; i++)
        munmap(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, (int)(long)fd, 0), PAGE);
    return NULL;
}

/* The other thread opens nothing, so the lowest free descriptor is always the same. */
CASE(lowest_descriptor)
{
    int fd = open(own_path, O_RDONLY), surprises = 0;
    pthread_t thread = start_thread(map_code, (void *)(long)fd);
    while (pthread_tryjoin_np(thread, NULL)) {
        int copy = dup(fd);
        surprises += copy != fd + 1;
        close(copy);
        sched_yield();
    }
    printf("%d", surprises);
}

static void *do_nothing(void *unused)
{
    for (;;)
        pause();
}

/* A pipe is broken the moment that its reading end is closed, even just after a mapping call. */
CASE(prompt_close)
{
    int fd = open(own_path, O_RDONLY), ends[2], surprises = 0;
    signal(SIGPIPE, SIG_IGN);
    start_thread(do_nothing, NULL);
    for (int i = 0; i < 1000; i++) {
        CHECK(pipe(ends) == 0);
        CHECK(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED);
        close(ends[0]);
        surprises += write(ends[1], "", 1) == 1;
        close(ends[1]);
    }
    printf("%d", surprises);
}

CASE(set_gs)
{
    add_up(1000);
    syscall(SYS_arch_prctl, ARCH_SET_GS, map_pages(1, PROT_READ));
}

CASE(read_gs)
{
    add_up(1000);
    __asm__ volatile("mov %%gs:0, %%rax" ::: "rax");
}

CASE(single_step)
{
    add_up(1000);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | 0x100);
}

CASE(call_as_32_bit)
{
    add_up(1000);
    __asm__ volatile("mov $20, %%eax; int $0x80" ::: "rax");
}

CASE(wait)
{
    printf("%d\n", getpid());
    wait_for_end_of_input();
}

/* How much work this does depends on where things are. */
CASE(addresses)
{
    void *places[] = {places, &own_path, sbrk(0), map_pages(1, PROT_READ), stdout};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        printf("%p ", places[i]);
        add_up((long)places[i] % 251);
    }
}
