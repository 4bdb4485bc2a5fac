/* The guest's signals.
 *
 * The kernel knows only the engine's handler, on the engine's stack (signal_catch.c). That notes
 * the signal as pending, blocks the others and steers the thread to the nearest point. The engine
 * then builds the frame that the kernel would have, and runs the guest's handler like any other
 * code (signal_frame.c). The guest's actions are kept aside (signal_actions.c). Its mask is the
 * kernel's own, except while a signal is pending or the engine holds signals back. */
#pragma once

#include "engine/syscalls.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define ALL_SIGNALS (~UINT64_C(0))

enum { HANDLER_DEFAULT, HANDLER_IGNORE };
/* Not in libc's headers. */
#define ACTION_HAS_RESTORER 0x04000000
#define STACK_AUTODISARM (1u << 31)

/* signal_catch.c */

/* Blocks every signal, and keeps the guest's mask in the thread. False if one is pending. */
bool signals_hold(struct thread *thread);
void signals_release(struct thread *thread);
/* Makes a fault pending that the engine found in the CPU's stead. */
void signals_raise(struct thread *thread, const struct pending_signal *fault);
void signal_caught(int number, siginfo_t *info, void *context);

/* signal_frame.c */

/* Acts on the pending signal. The caller has the engine lock. */
void signals_deliver(struct thread *thread);
enum syscall_outcome signals_return(struct thread *thread);

/* signal_actions.c */

/* Takes over the actions that the process was started with. */
void signals_init(struct thread *thread);
/* Gives a new thread, or the child of a fork, its actions. */
void signals_inherit(struct thread *child, const struct thread *parent, uint64_t clone_flags);
void signals_set_action(struct thread *thread, int number, struct signal_action action);
void signals_clear_handlers(struct thread *thread);
bool signals_default_is_fatal(int number);
/* Records how the process ends, and has the kernel end it. The caller has the engine lock. */
void signals_die(struct thread *thread, int number);

bool signals_on_alternate_stack(const struct thread *thread, uint64_t sp);
long signals_set_alternate_stack(struct thread *thread, stack_t stack);

enum syscall_outcome signals_sigaction(struct thread *thread);
enum syscall_outcome signals_sigaltstack(struct thread *thread);
