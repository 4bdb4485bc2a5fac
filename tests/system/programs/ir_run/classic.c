/* Uses Byfl's functions. */
#include <byfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "flops.h"

static const char *volatile phase;

const char *bf_categorize_counters(void)
{
    return phase;
}

int main(int argc, char **argv)
{
    (void)argv;
    volatile char *data = malloc(10);
    bf_tag_data_region((void *)data, "my data");
    data[0] = 1;
    free((void *)data);
    phase = "early";
    add(1);
    phase = NULL;
    bf_enable_counting(0);
    add(20);
    bf_enable_counting(1);
    if (fork() == 0) {
        add(300);
        return 0;
    }
    wait(NULL);
    printf("own output of %d\n", getpid());
    if (argc > 1)
        abort();
    return 0;
}
