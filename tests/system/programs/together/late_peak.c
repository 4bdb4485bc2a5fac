/* The kernel keeps to one page, and touches a thousand just before it returns. */
enum { PAGE = 4096, PAGES = 1000 };

static volatile char memory[PAGES * PAGE];

__attribute__((noipa)) void kernel(void)
{
    /* Three instructions a round, so that the last period begins before the burst. */
    long rounds = 1340000;
    __asm__ volatile("1: movb $0, %1; dec %0; jnz 1b" : "+r"(rounds), "=m"(memory[0]));
    for (long i = 0; i < PAGES; i++)
        memory[i * PAGE] = 1;
}

int main(void)
{
    kernel();
    return 0;
}
