/* The crossings between translated code and the engine's C, which are in switch.S. */
#pragma once

#include <stdint.h>

struct thread;

/* Jumped to from the cache: saves the guest's state, calls dispatch() and goes back to the guest
 * at `resume_at`. */
void switch_to_engine(void);
/* The same, when the guest's state is in the thread already. */
_Noreturn void switch_dispatch_again(void);

/* The way back. It reads the thread without changing it, so it can be abandoned at any place. */
extern const uint8_t switch_resume_start[], switch_resume_end[];

/* Translated code jumps to the gate in place of `syscall`. Calls marked in `syscall_is_handled` go
 * on to the engine, which may send them back to `syscall_gate_pass`. So every call that can block
 * does so at `syscall_gate_instruction`, with the guest's own registers. */
void syscall_gate(void);
extern const uint8_t syscall_gate_pass[], syscall_gate_instruction[], syscall_gate_done[];
extern uint8_t syscall_is_handled[UINT16_MAX + 1];

/* Makes a clone or clone3 call whose child shares memory. The child goes to clone_child_main() on
 * its own engine stack. */
long switch_clone(long number, const uint64_t arguments[5], struct thread *child);
/* Sets `*released` and makes an exit call without touching memory in between. */
_Noreturn void switch_release_and_exit(long number, long status, volatile _Bool *released);
/* Calls `function` on the thread's engine stack. */
_Noreturn void switch_stack(struct thread *thread, void (*function)(struct thread *));

/* The engine's signal handler, which calls signal_caught(), and its way back to the kernel. */
void switch_signal_entry(void);
void switch_signal_return(void);
