/* Makes a program of named cases. Its first argument says which to run. */
#pragma once

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, CHECK_FAILED = 99 };

struct test_case {
    const char *name;
    void (*run)(void);
};

#define CASE(name)                                                                                 \
    static void case_##name(void);                                                                 \
    __attribute__((section("cases"), used)) static struct test_case entry_##name = {#name,         \
                                                                                    case_##name};  \
    static void case_##name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __LINE__))

static char *own_path;
static char **arguments; /* those after the case's name */

static _Noreturn void check_failed(const char *condition, int line)
{
    fprintf(stderr, "line %d: %s (errno %d)\n", line, condition, errno);
    _exit(CHECK_FAILED);
}

static inline long number_argument(int index)
{
    return strtol(arguments[index], NULL, 0);
}

typedef void signal_handler(int number, siginfo_t *info, void *context);

static inline void handle(int number, signal_handler *handler, int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(number, &action, NULL) == 0);
}

static inline void change_mask(int how, int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    CHECK(pthread_sigmask(how, &only, NULL) == 0);
}

static inline bool is_blocked(int number)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* The exit status, or minus the signal. */
static inline int wait_for(pid_t child)
{
    int status;
    CHECK(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static inline void *map_pages(size_t count, int protection)
{
    void *pages = mmap(NULL, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

/* Ends the text with a zero byte, and returns its length. */
static inline size_t read_file(const char *path, char *text, size_t capacity)
{
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0);
    size_t size = 0;
    for (ssize_t more; (more = read(fd, text + size, capacity - 1 - size)) > 0;)
        size += more;
    close(fd);
    text[size] = '\0';
    return size;
}

static inline void wait_until_in_call(pid_t thread, long call)
{
    char path[64], text[256], *end;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread);
    while (!read_file(path, text, sizeof text) || strtol(text, &end, 10) != call || end == text)
        usleep(100);
}

static inline void wait_for_end_of_input(void)
{
    for (char byte; TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) > 0;)
        continue;
}

/* Makes `count` flops that a test can find by this function's name. */
__attribute__((noinline, unused)) static void add_up(long count)
{
    volatile double sum = 0;
    for (long i = 0; i < count; i++)
        sum += 1;
}

int main(int argc, char **argv)
{
    extern struct test_case __start_cases[], __stop_cases[];
    setvbuf(stdout, NULL, _IOLBF, 0);
    CHECK(argc > 1);
    own_path = argv[0];
    arguments = argv + 2;
    for (struct test_case *entry = __start_cases; entry < __stop_cases; entry++) {
        if (strcmp(entry->name, argv[1]) == 0) {
            entry->run();
            return 0;
        }
    }
    check_failed("there is such a case", __LINE__);
}
