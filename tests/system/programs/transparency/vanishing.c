/* Deletes its own file, and still finds, reads and executes itself. Then smashes its stack. */
#include "../cases.h"

static void show_link(void)
{
    char link[PAGE] = "";
    CHECK(readlink("/proc/self/exe", link, sizeof link - 1) > 0);
    printf("%s\n", strrchr(link, '/'));
}

CASE(again)
{
    show_link();
    add_up(100);
}

CASE(delete_itself)
{
    char magic[5];
    CHECK(unlink(own_path) == 0);
    show_link();
    CHECK(read_file("/proc/self/exe", magic, sizeof magic) == 4 && strcmp(magic, "\177ELF") == 0);
    execl("/proc/self/exe", own_path, "again", NULL);
    CHECK(false);
}

static void show_fault(int number, siginfo_t *info, void *context)
{
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    printf("%d %d %p %lld\n", number, info->si_code, info->si_addr, registers[REG_TRAPNO]);
    _exit(0);
}

CASE(return_to_nowhere)
{
    handle(SIGSEGV, show_fault, 0);
    __asm__ volatile("push %0; ret" : : "r"(0x4141414141414141));
}
