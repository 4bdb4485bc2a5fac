/* A handler that other code installs runs, after each instruction, the very code that it has
 * interrupted. Prints how often `cells` was stored to. */
#include <stdio.h>

enum { CELLS = 5 };

void step_through(void (*work)(void), void (*handler)(int));
void interrupt_by_callback(void (*work)(void), void (*function)(int));

static volatile int cells[CELLS], count = CELLS;
static volatile long handled;

__attribute__((noinline)) static void sweep(void)
{
    int limit = count;
    for (int i = 0; i < limit; i++)
        cells[i] = i;
}

static void handle(int number)
{
    (void)number;
    handled++;
    sweep();
}

int main(int argc, char **argv)
{
    (void)argv;
    sweep();
    (argc == 1 ? step_through : interrupt_by_callback)(sweep, handle);
    printf("%ld\n", (2 + handled) * CELLS);
    return 0;
}
