/* Adds up 1,000 and then ends in one way or another. */
#include "../cases.h"

void count_for_ever(volatile uint64_t *rounds);
__asm__(".type count_for_ever, @function; count_for_ever:"
        "1: addsd %xmm1, %xmm0; addq $1, (%rdi); jnz 1b; ret;"
        ".size count_for_ever, . - count_for_ever");

__attribute__((constructor)) static void begin(void)
{
    add_up(1000);
}

CASE(exit)
{
    _exit(3);
}

CASE(last_thread_exit)
{
    syscall(SYS_exit, 5);
}

CASE(abort)
{
    abort();
}

CASE(crash)
{
    *(volatile int *)map_pages(1, PROT_NONE) = 0;
}

CASE(crash_while_blocked)
{
    change_mask(SIG_BLOCK, SIGSEGV);
    case_crash();
}

static void *crash(void *unused)
{
    case_crash();
    return NULL;
}

CASE(crash_in_thread)
{
    join_thread(start_thread(crash, NULL));
}

CASE(kill)
{
    raise(SIGKILL);
}

/* Keeps the number of rounds in the file that is named, for the test to read afterwards. */
CASE(spin)
{
    int fd = open(arguments[0], O_RDWR);
    printf("%d\n", getpid());
    count_for_ever(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

CASE(add_for_each_line)
{
    while (getchar() == '\n')
        add_up(1000);
}
