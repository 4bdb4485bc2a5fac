/* Starts children and programs in every way. Each `child` adds up 1,000 and exits with 7. */
#include "../cases.h"

#include <linux/sched.h>
#include <sched.h>
#include <spawn.h>

#define CHILD_ARGV ((char *[]){own_path, "child", NULL})

CASE(child)
{
    add_up(1000);
    _exit(7);
}

static void report_on(pid_t child)
{
    printf("%d", wait_for(child));
    add_up(100);
}

CASE(fork)
{
    add_up(10);
    pid_t child = fork();
    if (child == 0)
        case_child();
    report_on(child);
}

CASE(vfork)
{
    add_up(10);
    pid_t child = vfork(); /* NOLINT: it is under test */
    if (child == 0)
        case_child(); /* NOLINT */
    report_on(child);
}

CASE(clone3)
{
    add_up(10);
    int pidfd = -1;
    struct clone_args call = {
        .flags = CLONE_PIDFD, .pidfd = (uint64_t)&pidfd, .exit_signal = SIGCHLD};
    pid_t child = syscall(SYS_clone3, &call, sizeof call);
    if (child < 0 && errno == ENOSYS) /* as in some containers */
        pidfd = child = fork();
    if (child == 0)
        case_child();
    CHECK(pidfd >= 0);
    report_on(child);
}

static int run_child(void *unused)
{
    case_child();
    return 0;
}

CASE(shared_memory)
{
    add_up(10);
    char *stack = map_pages(16, PROT_READ | PROT_WRITE);
    report_on(clone(run_child, stack + 16 * PAGE, CLONE_VM | SIGCHLD, NULL));
}

CASE(spawn)
{
    add_up(10);
    pid_t child;
    CHECK(posix_spawn(&child, "missing", NULL, NULL, CHILD_ARGV, environ) == ENOENT);
    CHECK(posix_spawn(&child, own_path, NULL, NULL, CHILD_ARGV, environ) == 0);
    report_on(child);
}

CASE(execve)
{
    add_up(10);
    execv(own_path, CHILD_ARGV);
}

CASE(fexecve)
{
    add_up(10);
    fexecve(open(own_path, O_RDONLY | O_CLOEXEC), CHILD_ARGV, environ);
}

CASE(exec_memfd)
{
    static char bytes[1 << 20];
    add_up(10);
    int fd = memfd_create("copy", MFD_CLOEXEC);
    CHECK(write(fd, bytes, read_file(own_path, bytes, sizeof bytes)) > 0);
    fexecve(fd, CHILD_ARGV, environ);
}

CASE(exec_own_link)
{
    add_up(10);
    execv("/proc/self/exe", CHILD_ARGV);
}

static void *execute(void *argv)
{
    execv(*(char **)argv, argv);
    return NULL;
}

CASE(exec_from_thread)
{
    add_up(10);
    join_thread(start_thread(execute, CHILD_ARGV));
}

CASE(exec_arguments_from_thread)
{
    join_thread(start_thread(execute, arguments));
}

static void print_error(long result)
{
    printf("%s ", result < 0 ? strerrorname_np(errno) : "ran");
}

CASE(failing_execs)
{
    static char huge[200 << 10];
    memset(huge, 'x', sizeof huge - 1);
    for (char **path = arguments; *path; path++)
        print_error(execv(*path, CHILD_ARGV));
    print_error(execv(own_path, (char *[]){huge, NULL}));
    print_error(syscall(SYS_execve, 8, CHILD_ARGV, environ));
    print_error(syscall(SYS_execve, own_path, 8, environ));
    print_error(execve(own_path, CHILD_ARGV, (char *[]){(char *)8, NULL}));
    printf("%d", dup(0));
    add_up(10);
}

static void ignore(int number, siginfo_t *info, void *context)
{
}

CASE(print_signal_state)
{
    const int numbers[] = {SIGUSR1, SIGUSR2, SIGTRAP, SIGCHLD};
    sigset_t pending;
    sigpending(&pending);
    for (int i = 0; i < 4; i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        printf("%ld%d%d ", (long)action.sa_handler, is_blocked(numbers[i]),
               sigismember(&pending, numbers[i]));
    }
}

CASE(exec_with_signal_state)
{
    handle(SIGUSR1, ignore, 0);
    change_mask(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    signal(SIGTRAP, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    execl(own_path, own_path, "print_signal_state", NULL);
}

/* The child outlives its parent until its input ends, and then starts more programs. */
CASE(leave_child)
{
    int ready[2];
    CHECK(pipe(ready) == 0);
    if (fork() == 0) {
        add_up(1000);
        close(ready[1]);
        wait_for_end_of_input();
        add_up(5000);
        printf("%d\n", system("echo grandchild"));
        execl("/bin/echo", "echo", "finished", NULL);
    }
    close(ready[1]);
    CHECK(read(ready[0], ready, 1) == 0);
}

CASE(stay_with_child)
{
    case_leave_child();
    printf("%d\n", getpid());
    for (;;)
        pause();
}

static _Atomic int laps;

static void *keep_engine_busy(void *unused)
{
    for (;; laps++)
        munmap(mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
               1 << 20);
}

static int survive_parent(void *parent)
{
    /* After some rounds this loop needs the engine no more, and leaves it to the other thread. */
    for (volatile int round = 0; round < 10; round++) {
        for (int first = laps; laps < first + 3;)
            sched_yield();
        kill((pid_t)(long)parent, round / 9 * SIGKILL);
    }
    while (getppid() == (long)parent)
        sched_yield();
    return execl("/bin/echo", "echo", "survived", NULL);
}

/* A child in its parent's memory, while that dies in the middle of a mapping call. */
CASE(die_under_child)
{
    char *stack = map_pages(16, PROT_READ | PROT_WRITE);
    start_thread(keep_engine_busy, NULL);
    clone(survive_parent, stack + 16 * PAGE, CLONE_VM | CLONE_VFORK | SIGCHLD,
          (void *)(long)getpid());
}
