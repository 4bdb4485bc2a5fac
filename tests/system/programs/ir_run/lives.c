/* Ways for a process to live and end. The first argument chooses one. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "flops.h"
#include "sonde/region.h"

static char **arguments;
static long in_destructor;

__attribute__((destructor(101))) static void destruct(void)
{
    add(in_destructor);
}

static void add_20(void)
{
    add(20);
}

static void ends(void)
{
    const char *how = arguments[2];
    in_destructor = 300;
    atexit(add_20);
    at_quick_exit(add_20);
    add(1);
    if (strcmp(how, "exit") == 0)
        exit(3);
    if (strcmp(how, "_exit") == 0)
        _exit(4);
    if (strcmp(how, "quick_exit") == 0)
        quick_exit(5);
    if (strcmp(how, "pthread_exit") == 0)
        pthread_exit(NULL);
    kill(strcmp(how, "group") == 0 ? 0 : getpid(), (int)strtol(arguments[3], NULL, 10));
}

/* Prints all by which a program could tell that it has company. */
static void looks_around(void)
{
    sigset_t pending;
    printf("errno %d\n", errno);
    printf("wait %d\n", waitpid(-1, NULL, WNOHANG));
    sigpending(&pending);
    printf("SIGCHLD %d\n", sigismember(&pending, SIGCHLD));
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        printf("descriptor %s\n", entry->d_name);
    if (folder)
        closedir(folder);
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
}

static void waits(void)
{
    add(5);
    puts("ready");
    fflush(stdout);
    if (arguments[2]) {
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
    }
    while (getchar() != EOF)
        add(1000000);
}

static pthread_key_t key;

static void leave_thread(void *unused)
{
    (void)unused;
    add(3);
}

static void *run_thread(void *value)
{
    pthread_setspecific(key, value);
    add(7);
    return NULL;
}

static void threads(void)
{
    enum { AT_ONCE = 20 };
    pthread_t team[AT_ONCE];
    pthread_key_create(&key, leave_thread);
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left -= AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++)
            pthread_create(&team[i], NULL, run_thread, &key);
        for (int i = 0; i < AT_ONCE; i++)
            pthread_join(team[i], NULL);
    }
}

static void *fork_twice(void *unused)
{
    add(1);
    if (fork() == 0) {
        add(20);
        if (fork() == 0) {
            add(300);
            _exit(7);
        }
        wait(NULL);
        exit(6);
    }
    add(4000);
    wait(NULL);
    return unused;
}

static void forks(void)
{
    pthread_t thread;
    sonde_region_begin("family");
    pthread_create(&thread, NULL, fork_twice, NULL);
    pthread_join(thread, NULL);
}

static void adds(void)
{
    add(strtol(arguments[2], NULL, 10));
}

/* Starts the rest of the arguments. */
static void starts(void)
{
    const char *how = arguments[2];
    char **command = arguments + 3;
    pid_t child = 0;
    sonde_region_begin("starter");
    add(1);
    if (strcmp(how, "spawn") == 0)
        posix_spawn(&child, command[0], NULL, NULL, command, environ);
    else if (strcmp(how, "exec") == 0 || fork() == 0)
        execv(command[0], command);
    if (strcmp(how, "abandon") != 0)
        wait(NULL);
    add(20);
}

static void switches_regions(void)
{
    add(1);
    for (long round = 1; round <= 3; round++) {
        sonde_region_begin("outer");
        add(10 * round);
        sonde_region_begin("inner");
        add(100);
        sonde_region_end("inner");
        sonde_region_end("outer");
    }
    sonde_counting_off();
    add(1000);
    sonde_counting_on();
    add(10000);
    sonde_region_end("never begun");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*live)(void);
    } lives[] = {{"ends", ends},     {"looks", looks_around},      {"waits", waits},
                 {"adds", adds},     {"threads", threads},         {"forks", forks},
                 {"starts", starts}, {"regions", switches_regions}};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof lives / sizeof *lives; i++)
        if (strcmp(argv[1], lives[i].name) == 0)
            lives[i].live();
    return 0;
}
