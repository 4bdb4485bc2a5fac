/* The guest's signal actions and alternate stacks, which the engine keeps in the kernel's stead. */
#include <sched.h>
#include <string.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"
#include "engine/record.h"
#include "engine/signals.h"
#include "engine/switch.h"

enum { SMALLEST_ALTERNATE_STACK = 2048, ACTION_EXPOSES_TAG_BITS = 0x800 };

#define FLAGS_FOR_KERNEL (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT)
#define KNOWN_FLAGS                                                                                \
    (FLAGS_FOR_KERNEL | SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESETHAND |                      \
     ACTION_HAS_RESTORER | ACTION_EXPOSES_TAG_BITS)
#define UNCATCHABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

static struct signal_action process_actions[SIGNAL_COUNT];

bool signals_default_is_fatal(int number)
{
    const uint64_t harmless = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |
                              SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) |
                              SIGNAL_BIT(SIGTTOU);
    return !(SIGNAL_BIT(number) & (harmless | UNCATCHABLE));
}

static void tell_kernel(int number, struct signal_action action)
{
    sys(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
}

/* The engine also catches what would be fatal, to end at a point and to record the signal, and it
 * always needs SIGTRAP for stepping. */
void signals_set_action(struct thread *thread, int number, struct signal_action action)
{
    thread->signals.actions[number - 1] = action;
    bool has_handler = action.handler > HANDLER_IGNORE;
    if (has_handler || number == SIGTRAP ||
        (action.handler == HANDLER_DEFAULT && signals_default_is_fatal(number)))
        action = (struct signal_action){
            .handler = (uint64_t)switch_signal_entry,
            .flags = SA_SIGINFO | SA_ONSTACK | ACTION_HAS_RESTORER |
                     (has_handler ? action.flags & FLAGS_FOR_KERNEL : SA_RESTART),
            .restorer = (uint64_t)switch_signal_return,
            .mask = ALL_SIGNALS};
    tell_kernel(number, action);
}

void signals_init(struct thread *thread)
{
    thread->signals.actions = process_actions;
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct signal_action action = {0};
        /* Setting a harmless signal's action again would discard it if it is pending. */
        sys(SYS_rt_sigaction, number, NULL, &process_actions[number - 1], sizeof action.mask);
        action = process_actions[number - 1];
        if (number == SIGTRAP && engine.launch.ignores_sigtrap)
            action.handler = HANDLER_IGNORE;
        if (number == SIGTRAP ||
            (action.handler == HANDLER_DEFAULT && signals_default_is_fatal(number)))
            signals_set_action(thread, number, action);
    }
}

void signals_inherit(struct thread *child, const struct thread *parent, uint64_t clone_flags)
{
    struct signal_action *actions = parent->signals.actions;
    if (!(clone_flags & CLONE_SIGHAND))
        actions = memmove(clone_flags & CLONE_VM ? child->signals.own_actions : process_actions,
                          actions, sizeof process_actions);
    child->signals.actions = actions;
    child->signals.guest_mask = parent->signals.guest_mask;
    if ((clone_flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM)
        child->signals.alternate_stack = parent->signals.alternate_stack;
}

void signals_clear_handlers(struct thread *thread)
{
    for (int number = 1; number <= SIGNAL_COUNT; number++)
        if (thread->signals.actions[number - 1].handler > HANDLER_IGNORE)
            signals_set_action(thread, number, (struct signal_action){0});
}

void signals_die(struct thread *thread, int number)
{
    uint64_t others = ~SIGNAL_BIT(number);
    if (thread->pid == 1) { /* the first process of a namespace cannot signal itself to death */
        if (!thread->signals.pending[0].is_forced)
            return;
        record_event(RECORD_KILLED, thread, number, NULL);
        sys(SYS_exit_group, 128 + number);
    }
    record_event(RECORD_KILLED, thread, number, NULL);
    tell_kernel(number, (struct signal_action){0});
    sys(SYS_tgkill, thread->pid, thread->tid, number);
    engine_unlock(); /* a parent may share this memory */
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &others, NULL, sizeof others);
    engine_stop("internal error: signal %d did not end the process", number);
}

enum syscall_outcome signals_sigaction(struct thread *thread)
{
    int number = (int)syscall_argument(thread, 0);
    uint64_t new_address = syscall_argument(thread, 1), old_address = syscall_argument(thread, 2);
    struct signal_action action;
    if (syscall_argument(thread, 3) != sizeof action.mask)
        return syscall_returns(thread, -EINVAL);
    if (new_address && !guest_read(&action, new_address, sizeof action))
        return syscall_returns(thread, -EFAULT);
    if (number < 1 || number > SIGNAL_COUNT || (new_address && SIGNAL_BIT(number) & UNCATCHABLE))
        return syscall_returns(thread, -EINVAL);

    /* A signal caught under the old action must be delivered under it. */
    if (new_address && !signals_hold(thread))
        return SYSCALL_INTERRUPTED;
    engine_lock();
    struct signal_action old = thread->signals.actions[number - 1];
    if (new_address) {
        action.flags &= KNOWN_FLAGS;
        action.mask &= ~UNCATCHABLE;
        signals_set_action(thread, number, action);
    }
    engine_unlock();
    if (new_address)
        signals_release(thread);
    return syscall_returns(
        thread, old_address && !guest_write(old_address, &old, sizeof old) ? -EFAULT : 0);
}

bool signals_on_alternate_stack(const struct thread *thread, uint64_t sp)
{
    const stack_t *stack = &thread->signals.alternate_stack;
    return !(stack->ss_flags & STACK_AUTODISARM) && sp > (uint64_t)stack->ss_sp &&
           sp - (uint64_t)stack->ss_sp <= stack->ss_size;
}

long signals_set_alternate_stack(struct thread *thread, stack_t stack)
{
    unsigned mode = stack.ss_flags & ~STACK_AUTODISARM;
    if (signals_on_alternate_stack(thread, thread->registers[RSP]))
        return -EPERM;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack = (stack_t){.ss_flags = stack.ss_flags};
    else if (stack.ss_size < SMALLEST_ALTERNATE_STACK)
        return -ENOMEM;
    thread->signals.alternate_stack = stack;
    return 0;
}

enum syscall_outcome signals_sigaltstack(struct thread *thread)
{
    uint64_t new_address = syscall_argument(thread, 0), old_address = syscall_argument(thread, 1);
    stack_t stack, old = thread->signals.alternate_stack;
    old.ss_flags &= STACK_AUTODISARM;
    if (!old.ss_size)
        old.ss_flags |= SS_DISABLE;
    else if (signals_on_alternate_stack(thread, thread->registers[RSP]))
        old.ss_flags |= SS_ONSTACK;

    long result = 0;
    if (new_address)
        result = guest_read(&stack, new_address, sizeof stack)
                     ? signals_set_alternate_stack(thread, stack)
                     : -EFAULT;
    if (!result && old_address && !guest_write(old_address, &old, sizeof old))
        result = -EFAULT;
    return syscall_returns(thread, result);
}
