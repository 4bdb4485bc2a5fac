/* New threads and processes, and their ends.
 *
 * A child that shares memory (a thread, or the child of vfork) shares the engine too, and gets a
 * slot of its own. A forked child has a copy of the engine, and changes to a new segment. Either
 * way the kernel is given neither the child's stack nor its %fs, which are the guest's. */
#include <linux/sched.h>
#include <string.h>

#include "engine/engine.h"
#include "engine/guest_memory.h"
#include "engine/mappings.h"
#include "engine/notices.h"
#include "engine/record.h"
#include "engine/regions.h"
#include "engine/rings.h"
#include "engine/signals.h"
#include "engine/slices.h"
#include "engine/switch.h"

#ifndef CLONE_ARGS_SIZE_VER0 /* The headers are older than clone3, but the kernel may not be. */
#define CLONE_ARGS_SIZE_VER0 64
#define CLONE_CLEAR_SIGHAND (UINT64_C(1) << 32)
struct clone_args {
    uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
    uint64_t set_tid, set_tid_size, cgroup;
};
#endif

/* A call of any of the four kinds, as the guest means it and as the kernel is to get it. */
struct clone_call {
    uint64_t flags, stack_bottom, stack_top, fs_base;
    long number;
    uint64_t arguments[5];
    struct clone_args structure;
};

static long read_clone3(const struct thread *thread, struct clone_call *call)
{
    struct clone_args *structure = &call->structure;
    uint64_t size = syscall_argument(thread, 1);
    if (size < CLONE_ARGS_SIZE_VER0 || size > sizeof *structure)
        return size < CLONE_ARGS_SIZE_VER0 ? -EINVAL : -E2BIG;
    if (!guest_read(structure, syscall_argument(thread, 0), size))
        return -EFAULT;
    if (!structure->stack != !structure->stack_size ||
        (structure->flags & CLONE_CLEAR_SIGHAND && structure->flags & CLONE_SIGHAND))
        return -EINVAL;
    call->flags = structure->flags;
    call->stack_bottom = structure->stack;
    call->stack_top = structure->stack + structure->stack_size;
    call->fs_base = structure->tls;
    structure->flags &= ~(CLONE_SETTLS | CLONE_CLEAR_SIGHAND);
    structure->stack = structure->stack_size = 0;
    call->number = SYS_clone3;
    call->arguments[0] = (uint64_t)structure;
    call->arguments[1] = size;
    return 0;
}

static long read_call(const struct thread *thread, struct clone_call *call)
{
    *call = (struct clone_call){.number = SYS_clone, .flags = SIGCHLD};
    switch (syscall_number(thread)) {
    case SYS_clone3:
        return read_clone3(thread, call);
    case SYS_vfork:
        call->flags |= CLONE_VM | CLONE_VFORK;
        break;
    case SYS_clone:
        call->flags = (uint32_t)syscall_argument(thread, 0);
        call->stack_top = syscall_argument(thread, 1);
        if (call->stack_top > thread->last_mapped.start &&
            call->stack_top <= thread->last_mapped.end)
            call->stack_bottom = thread->last_mapped.start;
        call->arguments[2] = syscall_argument(thread, 2);
        call->arguments[3] = syscall_argument(thread, 3);
        call->fs_base = syscall_argument(thread, 4);
        break;
    default:
        break;
    }
    call->arguments[0] = call->flags & ~CLONE_SETTLS;
    return 0;
}

static void set_up_child(struct thread *child, const struct thread *parent,
                         const struct clone_call *call)
{
    if (call->stack_top)
        child->registers[RSP] = call->stack_top;
    if (call->stack_bottom)
        child->stack = (struct extent){call->stack_bottom, call->stack_top};
    if (call->flags & CLONE_SETTLS)
        child->fs_base = call->fs_base;
    child->must_clear_handlers = call->flags & CLONE_CLEAR_SIGHAND;
    signals_inherit(child, parent, call->flags);
    syscall_returns(child, 0);
}

/* In the child, with the engine lock. */
static void start_child(struct thread *child)
{
    if (child->must_clear_handlers)
        signals_clear_handlers(child);
    record_event(RECORD_THREAD_START, child, child->tid, NULL);
    rings_start_thread(child);
    notices_stack(child);
}

void clone_child_main(struct thread *thread)
{
    thread_adopt(thread);
    engine_lock();
    start_child(thread);
    engine_unlock();
    signals_release(thread);
    switch_dispatch_again();
}

static void end_thread(struct thread *thread, int status)
{
    regions_leave_all_functions(thread);
    rings_end_thread(thread);
    slices_end_thread(thread);
    record_event(RECORD_THREAD_END, thread, status, NULL);
    thread_retire(thread);
}

static struct thread *new_child(const struct thread *parent, const struct clone_call *call)
{
    struct thread *child = thread_create();
    if (!child)
        return NULL;
    record_add_thread(child);
    rings_add_thread(child);
    memcpy(child->registers, parent->registers, sizeof child->registers);
    child->flags = parent->flags;
    child->fs_base = parent->fs_base;
    child->fp = parent->fp;
    child->pc = parent->pc;
    child->borrows_memory = parent->borrows_memory || !(call->flags & CLONE_THREAD);
    child->parent_waits = call->flags & CLONE_VFORK;
    set_up_child(child, parent, call);
    return child;
}

static long clone_sharing_memory(struct thread *parent, const struct clone_call *call)
{
    engine_lock();
    struct thread *child = new_child(parent, call);
    engine_unlock();
    if (!child)
        return -EAGAIN;
    long result = switch_clone(call->number, call->arguments, child);
    if (result < 0 || call->flags & CLONE_VFORK) {
        engine_lock();
        end_thread(child, NO_EXIT_STATUS);
        child->is_reusable = true;
        engine_unlock();
    }
    return result;
}

/* Under the lock, so that the child's copy of the engine is whole. */
static long fork_process(struct thread *thread, const struct clone_call *call)
{
    engine_lock();
    const uint64_t *a = call->arguments;
    long result = sys(call->number, a[0], a[1], a[2], a[3], a[4]);
    if (result == 0) {
        record_reopen(thread->pid, regions_count());
        thread_learn_ids(thread);
        set_up_child(thread, thread, call);
        thread_forget_others(thread);
        thread_drop_counters(thread);
        record_add_thread(thread);
        rings_open();
        rings_add_thread(thread);
        thread->borrows_memory = thread->parent_waits = thread->is_traced = false;
        start_child(thread);
        regions_tell_present(thread);
        slices_start(thread);
        mappings_after_fork();
    }
    engine_unlock();
    return result;
}

enum syscall_outcome handle_clone(struct thread *thread)
{
    struct clone_call call;
    long result = read_call(thread, &call);
    if (result < 0)
        return syscall_returns(thread, result);
    if (!signals_hold(thread))
        return SYSCALL_INTERRUPTED;
    result =
        call.flags & CLONE_VM ? clone_sharing_memory(thread, &call) : fork_process(thread, &call);
    signals_release(thread);
    return syscall_returns(thread, result);
}

enum syscall_outcome handle_exit(struct thread *thread)
{
    uint32_t number = syscall_number(thread);
    int status = (uint8_t)syscall_argument(thread, 0);
    if (!signals_hold(thread))
        return SYSCALL_INTERRUPTED;
    engine_lock();
    if (number == SYS_exit_group || thread->parent_waits)
        record_event(RECORD_EXIT, thread, status, NULL);
    bool frees_slot = !thread->parent_waits && (number == SYS_exit || thread->borrows_memory);
    if (frees_slot)
        end_thread(thread, status);
    engine_unlock();
    bool unused;
    switch_release_and_exit(number, status, frees_slot ? &thread->is_reusable : &unused);
}
