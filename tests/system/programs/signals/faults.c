/* Runs a function of probes.S and prints all that its fault shows. The program is linked at a
 * fixed address, so the output is the same in every run. */
#include "../cases.h"

#include <dlfcn.h>
#include <ucontext.h>

extern char unmapped[], data[], hole[];
void run_probe(void *probe), callee(void), after_return(void);

static bool resumes;

static char *label(const char *suffix)
{
    char name[64];
    snprintf(name, sizeof name, "%s%s", arguments[0], suffix);
    return dlsym(RTLD_DEFAULT, name);
}

static void show_fault(int number, siginfo_t *info, void *context)
{
    __builtin_ia32_writeeflags_u64(0x202); /* libc does not expect alignment checks */
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    greg_t *registers = machine->gregs;
    char *address = info->si_addr, *at = label("_at");
    bool is_in_hole = address >= hole && address < hole + PAGE;
    printf("SIG%s code %d trap %lld rip %+lld address %s\n", sigabbrev_np(number), info->si_code,
           registers[REG_TRAPNO], registers[REG_RIP] - (greg_t)at,
           is_in_hole ? "hole" : (address == at ? "rip" : (address ? "other" : "none")));
    printf("%p", address);
    for (int i = 0; i < NGREG; i++)
        printf(" %llx", registers[i]);
    printf(" %x %x\n", machine->fpregs->_xmm[0].element[1], machine->fpregs->mxcsr);
    if (!resumes)
        _exit(0);
    if (is_in_hole)
        mprotect(hole, PAGE, PROT_READ | PROT_WRITE);
    else
        registers[REG_RIP] = (greg_t)label("_resume");
}

CASE(die)
{
    void (*const targets[])(void) = {callee, after_return};
    memcpy(hole, targets, sizeof targets);
    memset(data, 0, PAGE);
    CHECK(mprotect(hole, PAGE, PROT_NONE) == 0 && munmap(unmapped, PAGE) == 0);
    run_probe(label(""));
}

CASE(abandon)
{
    static char stack[16 * PAGE];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        handle(numbers[i], show_fault, SA_ONSTACK);
    case_die();
}

CASE(resume)
{
    resumes = true;
    case_abandon();
}
