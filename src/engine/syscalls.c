#include "engine/syscalls.h"

#include <asm/prctl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"
#include "engine/proc_self.h"
#include "engine/record.h"
#include "engine/regions.h"
#include "engine/signals.h"
#include "engine/switch.h"

/* The arch_prctl codes of control-flow enforcement, in its early and its final interface. */
enum { ARCH_CET_FAMILY = 0x3000, ARCH_SHADOW_STACK_FAMILY = 0x5000, ARCH_FAMILY_MASK = 0xff00 };

#define USER_ADDRESS_END ((UINT64_C(1) << 47) - PAGE)

uint8_t syscall_is_handled[UINT16_MAX + 1];

enum syscall_outcome syscall_returns(struct thread *thread, long result)
{
    thread->registers[RAX] = result;
    thread->registers[RCX] = thread->pc;
    thread->registers[R11] = thread->flags;
    return SYSCALL_DONE;
}

long syscall_forward(const struct thread *thread, int index, uint64_t replacement)
{
    uint64_t a[6];
    for (int i = 0; i < 6; i++)
        a[i] = i == index ? replacement : syscall_argument(thread, i);
    return sys(syscall_number(thread), a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* The kernel would look for a restartable sequence at the guest's address, not the cache's. */
static enum syscall_outcome refuse_rseq(struct thread *thread)
{
    return syscall_returns(thread, -ENOSYS);
}

static enum syscall_outcome handle_arch_prctl(struct thread *thread)
{
    int code = (int)syscall_argument(thread, 0);
    uint64_t argument = syscall_argument(thread, 1), zero = 0;
    if (code == ARCH_SET_GS && argument)
        engine_stop("the program sets the %%gs register, which Sonde needs for itself");
    if (code == ARCH_SET_GS)
        return syscall_returns(thread, 0);
    if (code == ARCH_GET_GS)
        return syscall_returns(thread, guest_write(argument, &zero, sizeof zero) ? 0 : -EFAULT);
    /* The engine sets it on its way back, and traced code reads it from the thread. */
    if (code == ARCH_SET_FS && argument < USER_ADDRESS_END) {
        thread->fs_base = argument;
        return syscall_returns(thread, 0);
    }
    /* Translated calls and returns would not match a shadow stack. */
    if ((code & ARCH_FAMILY_MASK) == ARCH_CET_FAMILY ||
        (code & ARCH_FAMILY_MASK) == ARCH_SHADOW_STACK_FAMILY)
        return syscall_returns(thread, -EINVAL);
    return SYSCALL_PASS;
}

static enum syscall_outcome note_seccomp(void)
{
    engine_lock();
    record_note("%s filters its system calls with seccomp; if the filter forbids one that Sonde "
                "makes, the program behaves otherwise than it does natively",
                engine.program_path);
    engine_unlock();
    return SYSCALL_PASS;
}

static enum syscall_outcome handle_seccomp(struct thread *thread)
{
    bool installs =
        syscall_argument(thread, 0) == SECCOMP_SET_MODE_STRICT ||
        (syscall_argument(thread, 0) == SECCOMP_SET_MODE_FILTER && syscall_argument(thread, 2));
    return installs ? note_seccomp() : SYSCALL_PASS;
}

static enum syscall_outcome handle_prctl(struct thread *thread)
{
    int option = (int)syscall_argument(thread, 0);
    if (option == PR_SET_SECCOMP)
        return note_seccomp();
    if (option != MARKER_PRCTL)
        return SYSCALL_PASS;
    engine_lock();
    long result = regions_marker(thread);
    engine_unlock();
    return syscall_returns(thread, result);
}

/* A debugger wants its child's real registers, so what that child executes runs natively. */
static enum syscall_outcome handle_ptrace(struct thread *thread)
{
    if (syscall_argument(thread, 0) == PTRACE_TRACEME)
        thread->is_traced = true;
    return SYSCALL_PASS;
}

static syscall_handler *const handlers[] = {
    [SYS_mmap] = handle_mmap,
    [SYS_munmap] = handle_munmap,
    [SYS_mprotect] = handle_mprotect,
    [SYS_pkey_mprotect] = handle_mprotect,
    [SYS_mremap] = handle_mremap,
    [SYS_brk] = handle_brk,
    [SYS_madvise] = handle_madvise,
    [SYS_shmat] = handle_shmat,
    [SYS_shmdt] = handle_shmdt,
    [SYS_setrlimit] = handle_set_limit,
    [SYS_prlimit64] = handle_set_limit,

    [SYS_clone] = handle_clone,
    [SYS_clone3] = handle_clone,
    [SYS_fork] = handle_clone,
    [SYS_vfork] = handle_clone,
    [SYS_exit] = handle_exit,
    [SYS_exit_group] = handle_exit,
    [SYS_execve] = handle_exec,
    [SYS_execveat] = handle_exec,

    [SYS_rt_sigaction] = signals_sigaction,
    [SYS_rt_sigreturn] = signals_return,
    [SYS_sigaltstack] = signals_sigaltstack,

    [SYS_readlink] = handle_readlink,
    [SYS_readlinkat] = handle_readlink,
    [SYS_open] = handle_open,
    [SYS_openat] = handle_open,
    [SYS_openat2] = handle_open,
    [SYS_stat] = handle_stat,
    [SYS_newfstatat] = handle_stat,
    [SYS_statx] = handle_stat,

    [SYS_rseq] = refuse_rseq,
    [SYS_arch_prctl] = handle_arch_prctl,
    [SYS_prctl] = handle_prctl,
    [SYS_seccomp] = handle_seccomp,
    [SYS_ptrace] = handle_ptrace,
};

enum { HANDLER_COUNT = sizeof handlers / sizeof *handlers };

void syscalls_init(void)
{
    for (size_t number = 0; number < HANDLER_COUNT; number++)
        syscall_is_handled[number] = handlers[number] != NULL;
}

enum syscall_outcome syscalls_handle(struct thread *thread)
{
    uint32_t number = syscall_number(thread);
    return number < HANDLER_COUNT && handlers[number] ? handlers[number](thread) : SYSCALL_PASS;
}
