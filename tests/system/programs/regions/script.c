/* Obeys its arguments: +NAME begins a region, -NAME ends it, a number does that many flops, and
 * the words are explained in obey(). */
#include <sonde/region.h>
#include <sys/wait.h>

static __attribute__((noinline)) void add(long times)
{
    volatile double sum = 0;
    for (long i = 0; i < times; i++)
        sum = sum + 1;
}

static __attribute__((noinline)) void add_in_team(long times, const char *region)
{
#pragma omp parallel num_threads(3)
    {
        if (region)
            sonde_region_begin(region);
        add(times);
        if (region)
            sonde_region_end(region);
    }
}

static void obey(char **word)
{
    if (**word == '+')
        sonde_region_begin(*word + 1);
    else if (**word == '-')
        sonde_region_end(*word + 1);
    else if (strcmp(*word, "on") == 0)
        sonde_counting_on();
    else if (strcmp(*word, "off") == 0)
        sonde_counting_off();
    else if (strcmp(*word, "team") == 0) /* three threads do 1,000 flops each */
        add_in_team(1000, NULL);
    else if (strcmp(*word, "marking-team") == 0) /* and each opens a region for that */
        add_in_team(1000, "team");
    else if (strcmp(*word, "fork") == 0) /* the child does the rest, and then the parent */
        waitpid(fork(), NULL, 0);
    else if (strcmp(*word, "exec") == 0) /* a new program does the rest */
        execv("/proc/self/exe", word);
    else if (strcmp(*word, "crash") == 0)
        __builtin_trap();
    else
        add(atol(*word));
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        obey(argv + i);
    return 0;
}
