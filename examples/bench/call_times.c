/* Linked with a program built with -finstrument-functions -rdynamic, this prints the calls of each
 * function and the seconds of its fastest on standard error. It must be built without the first
 * flag. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

enum { MOST_FUNCTIONS = 64 };

static struct timed {
    void *function;
    long calls;
    double start, fastest;
} all[MOST_FUNCTIONS + 1];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static struct timed *find(void *function)
{
    struct timed *at = all;
    while (at < all + MOST_FUNCTIONS && at->function && at->function != function)
        at++;
    at->function = function;
    return at;
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    find(function)->start = now();
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    struct timed *timed = find(function);
    double seconds = now() - timed->start;
    if (!timed->calls++ || seconds < timed->fastest)
        timed->fastest = seconds;
}

__attribute__((destructor)) static void print_times(void)
{
    Dl_info found;
    for (struct timed *at = all; at < all + MOST_FUNCTIONS && at->function; at++)
        if (dladdr(at->function, &found) && found.dli_sname)
            fprintf(stderr, "%s %ld %.9f\n", found.dli_sname, at->calls, at->fastest);
}
