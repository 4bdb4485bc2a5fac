/* The engine's signal handler. It may run with the guest's %fs and while the engine lock is held,
 * so it touches only its own thread and calls nothing that needs either.
 *
 * Where the thread was decides what happens:
 * - at a point: it leaves the cache at once;
 * - elsewhere in the cache, which is within a few added instructions of a point: it single-steps;
 * - at a system call that has not begun, or that the kernel would restart: the call is put off;
 * - on its way back to the guest: it turns round;
 * - anywhere else in the engine: it carries on, and finds the signal before it goes back. */
#include <asm/prctl.h>
#include <ucontext.h>

#include "engine/cache.h"
#include "engine/engine.h"
#include "engine/points.h"
#include "engine/signals.h"
#include "engine/switch.h"

enum { TRAP_FLAG = 0x100, IO_URING_EXTENDED_ARGUMENT = 8 };

/* Blocking these would make them fatal. */
#define SYNCHRONOUS_SIGNALS                                                                        \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP))

bool signals_hold(struct thread *thread)
{
    uint64_t all = ALL_SIGNALS, mask = 0;
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    if (thread->pending_count)
        return false;
    thread->signals.guest_mask = mask;
    return true;
}

void signals_release(struct thread *thread)
{
    if (!thread->pending_count)
        sys(SYS_rt_sigprocmask, SIG_SETMASK, &thread->signals.guest_mask, NULL, sizeof(uint64_t));
}

void signals_raise(struct thread *thread, const struct pending_signal *fault)
{
    /* If another signal came first, the fault recurs after its handler. */
    if (!signals_hold(thread))
        return;
    thread->signals.pending[0] = *fault;
    thread->signals.pending[0].is_forced = true;
    thread->signals.has_wait_mask = false;
    thread->pending_count = 1;
}

static const uint64_t *first_pointer_in(greg_t structure)
{
    return structure ? *(const uint64_t *const *)structure : NULL;
}

/* The mask that the call just made had put in force while it waited, or NULL. */
static const uint64_t *wait_mask(const struct thread *thread, const greg_t *registers)
{
    switch (thread->syscall_number) {
    case SYS_rt_sigsuspend:
        return (const uint64_t *)registers[REG_RDI];
    case SYS_ppoll:
        return (const uint64_t *)registers[REG_R10];
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return (const uint64_t *)registers[REG_R8];
    case SYS_pselect6:
    case SYS_io_pgetevents:
        return first_pointer_in(registers[REG_R9]);
    case SYS_io_uring_enter:
        return registers[REG_R10] & IO_URING_EXTENDED_ARGUMENT
                   ? first_pointer_in(registers[REG_R8])
                   : (const uint64_t *)registers[REG_R8];
    default:
        return NULL;
    }
}

static void keep_masks(struct thread *thread, int number, ucontext_t *context)
{
    struct thread_signals *signals = &thread->signals;
    const greg_t *registers = context->uc_mcontext.gregs;
    uint64_t *mask = (uint64_t *)&context->uc_sigmask;
    signals->guest_mask = *mask;
    *mask |= ALL_SIGNALS & ~SYNCHRONOUS_SIGNALS;
    *mask &= ~SIGNAL_BIT(SIGTRAP); /* for stepping */

    bool ended_a_wait = registers[REG_RIP] == (greg_t)syscall_gate_done &&
                        (registers[REG_RAX] == -EINTR || signals->guest_mask & SIGNAL_BIT(number));
    const uint64_t *waited_with = ended_a_wait ? wait_mask(thread, registers) : NULL;
    signals->has_wait_mask = waited_with;
    if (waited_with)
        signals->wait_mask = *waited_with;
}

static void add_pending(struct thread *thread, const siginfo_t *info, ucontext_t *context,
                        bool is_forced)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    if (!thread->pending_count)
        keep_masks(thread, info->si_signo, context);
    for (uint32_t i = 0; i < thread->pending_count; i++)
        if (thread->signals.pending[i].info.si_signo == info->si_signo)
            return; /* as in the kernel, a standard signal is pending only once */
    thread->signals.pending[thread->pending_count] = (struct pending_signal){
        *info, registers[REG_TRAPNO], registers[REG_ERR], registers[REG_CR2], is_forced};
    thread->pending_count++;
}

static bool is_between(const uint8_t *ip, const void *first, const uint8_t *end)
{
    return ip >= (const uint8_t *)first && ip < end;
}

static void steer_to_engine(struct thread *thread, greg_t *registers, bool has_faulted)
{
    const uint8_t *ip = (const uint8_t *)registers[REG_RIP];
    bool must_step = ip == syscall_gate_done;
    if (cache_holds_code(ip)) {
        const struct point *point = point_at(ip);
        thread->interrupted_at =
            point && (has_faulted || point->record != RECORD_COMMITTED) ? point : NULL;
        if (thread->interrupted_at)
            registers[REG_RIP] = (greg_t)switch_to_engine;
        else
            must_step = true;
    } else if (is_between(ip, syscall_gate, syscall_gate_done)) {
        registers[REG_RIP] = (greg_t)switch_to_engine;
    } else if (is_between(ip, switch_resume_start, switch_resume_end)) {
        registers[REG_RIP] = (greg_t)switch_dispatch_again;
    }
    thread->signals.is_stepping = must_step;
    registers[REG_EFL] = (registers[REG_EFL] & ~TRAP_FLAG) | (must_step ? TRAP_FLAG : 0);
}

/* A program can send itself a signal that looks like a fault, but that arrives after a call. */
static bool is_fault(const siginfo_t *info, const uint8_t *ip)
{
    if (!(SIGNAL_BIT(info->si_signo) & SYNCHRONOUS_SIGNALS) || info->si_signo == SIGTRAP ||
        info->si_code <= 0 || (info->si_signo == SIGBUS && info->si_code == BUS_MCEERR_AO))
        return false;
    return cache_holds_code(ip) || (uint64_t)ip < PAGE || ip[-2] != 0x0f || ip[-1] != 0x05;
}

void signal_caught(int number, siginfo_t *info, void *opaque_context)
{
    struct thread *thread = thread_current();
    ucontext_t *context = opaque_context;
    const uint8_t *ip = (const uint8_t *)context->uc_mcontext.gregs[REG_RIP];
    bool has_faulted = is_fault(info, ip);
    if (has_faulted) {
        if (!point_at(ip)) {
            sys(SYS_arch_prctl, ARCH_SET_FS, cpu_engine_fs_base);
            engine_stop("internal error: signal %d in the engine at %p, for address %p", number, ip,
                        info->si_addr);
        }
        /* If another signal came first, the fault recurs after its handler. */
        if (!thread->pending_count)
            add_pending(thread, info, context, true);
    } else if (number != SIGTRAP || info->si_code != TRAP_TRACE || !thread->signals.is_stepping) {
        add_pending(thread, info, context, number == SIGTRAP && info->si_code > 0);
    }
    steer_to_engine(thread, context->uc_mcontext.gregs, has_faulted);
}
