/* Makes a child in the way that is named. Both then add at the same time. */
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "flops.h"

static int be_child(void *unused)
{
    (void)unused;
    add(200000);
    return 7;
}

static int do_nothing(void *unused)
{
    return unused != NULL;
}

static long fork_in_assembly(void)
{
    long result = SYS_fork;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    return result;
}

static long make_child(const char *way)
{
    static _Alignas(16) char stack[1 << 16];
    long (*volatile unseen)(long, ...) = syscall;
    if (strcmp(way, "_Fork") == 0)
        return _Fork();
    if (strcmp(way, "clone") == 0)
        return clone(be_child, stack + sizeof stack, SIGCHLD, NULL);
    if (strcmp(way, "sharing") == 0)
        return clone(do_nothing, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    if (strcmp(way, "SYS_clone") == 0)
        return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (strcmp(way, "assembly") == 0)
        return fork_in_assembly();
    return strcmp(way, "unseen") == 0 ? unseen(SYS_fork) : syscall(SYS_fork);
}

int main(int argc, char **argv)
{
    add(1);
    if (syscall(SYS_clone, CLONE_SIGHAND, 0, 0, 0, 0) != -1 || errno != EINVAL)
        return 1;
    long child = make_child(argv[argc - 1]);
    if (child == 0)
        _exit(be_child(NULL));
    if (strcmp(argv[argc - 1], "sharing") != 0 && strcmp(argv[argc - 1], "unseen") != 0)
        add(100000);
    return waitpid((pid_t)child, NULL, 0) != child;
}
