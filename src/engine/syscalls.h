/* The few system calls that the engine must see. All others go from the gate to the kernel. */
#pragma once

#include "engine/thread.h"

enum syscall_outcome {
    SYSCALL_DONE,        /* the result is in rax */
    SYSCALL_PASS,        /* let the kernel have it as it is */
    SYSCALL_JUMPED,      /* go on at the thread's pc */
    SYSCALL_INTERRUPTED, /* not made, because a signal is pending */
};

/* Handlers are called without the engine lock. */
typedef enum syscall_outcome syscall_handler(struct thread *thread);

void syscalls_init(void);
syscall_handler syscalls_handle;

static inline uint32_t syscall_number(const struct thread *thread)
{
    return thread->registers[RAX];
}

static inline uint64_t syscall_argument(const struct thread *thread, int index)
{
    static const enum reg order[] = {RDI, RSI, RDX, R10, R8, R9};
    return thread->registers[order[index]];
}

enum syscall_outcome syscall_returns(struct thread *thread, long result);
/* Makes the guest's call from the engine, with one argument replaced unless `index` is -1. The
 * call must not block: signals would wait. */
long syscall_forward(const struct thread *thread, int index, uint64_t replacement);

/* memory_calls.c */
syscall_handler handle_mmap, handle_munmap, handle_mprotect, handle_mremap, handle_brk,
    handle_madvise, handle_shmat, handle_shmdt, handle_set_limit;

/* clone.c */
syscall_handler handle_clone, handle_exit;
_Noreturn void clone_child_main(struct thread *thread);

/* exec.c */
syscall_handler handle_exec;
void syscalls_note_failed_exec(struct thread *thread);
