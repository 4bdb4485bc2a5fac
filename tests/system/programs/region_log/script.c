/* Acts out its arguments: +NAME begins a region and -NAME ends it; the other words are below.
 * Valid as C89 and as C++. Exits with 3 if a call changes errno. */
#include <locale.h>
#include <poll.h>
#include <sys/wait.h>

#include <sonde/region.h>

enum { NAP_MILLISECONDS = 20, THREADS = 8, ROUNDS = 2000 };

static void *work(void *unused)
{
    int round;
    for (round = 0; round < ROUNDS; round++) {
        sonde_region_begin("work");
        sonde_region_end("work");
    }
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    int at;
    for (at = 0; at < THREADS; at++)
        pthread_create(&threads[at], NULL, work, NULL);
    for (at = 0; at < THREADS; at++)
        pthread_join(threads[at], NULL);
}

static void call(const char *word)
{
    errno = EDOM;
    if (word[0] == '+')
        sonde_region_begin(word + 1);
    else if (word[0] == '-')
        sonde_region_end(word + 1);
    else if (strcmp(word, "on") == 0)
        sonde_counting_on();
    else
        sonde_counting_off();
    if (errno != EDOM)
        exit(3);
}

int main(int argc, char **argv)
{
    int at;
    setlocale(LC_ALL, "");
    printf("%d %s\n", getpid(), localeconv()->decimal_point);
    fflush(stdout);
    for (at = 1; at < argc; at++) {
        if (strcmp(argv[at], "nap") == 0) {
            poll(NULL, 0, NAP_MILLISECONDS);
        } else if (strcmp(argv[at], "threads") == 0) {
            run_threads();
        } else if (strcmp(argv[at], "chdir") == 0) {
            if (chdir("elsewhere") != 0)
                return 4;
        } else if (strcmp(argv[at], "fork") == 0) { /* the child does the rest */
            if (fork() != 0)
                return wait(NULL) < 0;
        } else {
            call(argv[at]);
        }
    }
    return 0;
}
